package ole

const CompoundEntrySize = compoundEntrySize
