// Package gen holds the assembly generators, one folder a kernel group, and the helpers that they share.
// It is a module of its own so that users of malgrain do not depend on avo.
package gen
