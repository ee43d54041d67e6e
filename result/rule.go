package result

// A RuleSet is the YARA rules for one family.
type RuleSet struct {
	Family string
	Rules  []Rule
	// Members counts those that any rule matches. Identical files count once.
	Members Matches
	// SetAside counts the members that were found by rules made without them. It tells how the set will do on new ones.
	SetAside Matches
	// Harmless is how many harmless files were searched for the strings, and hold none.
	Harmless int
	// HarmlessSetAside is how many more were used only to test the rules. No rule matches one.
	HarmlessSetAside int
	// Dropped is how many further rules were left out because they did.
	Dropped int
}

// A Rule matches a file that holds at least Needed of its Strings.
type Rule struct {
	Strings [][]byte
	Needed  int
	// Source is the SHA-256 of a member that holds all the strings.
	Source string
	// Members are those that the rule was made from.
	Members Matches
	// SetAside are the members that had no say in it. There are none for a rule that was added for those that the others missed.
	SetAside Matches
}

// Matches says how many of some files were matched.
type Matches struct{ Matched, Of int }
