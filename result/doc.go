// Package result holds what malgrain finds out: a scan's [Result], and the other documents that its commands print.
// They are plain data, and their JSON is what the command line and the service write.
package result
