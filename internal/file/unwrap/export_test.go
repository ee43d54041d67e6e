package unwrap

const ProbeAllowance = probeAllowance
const ProbeShare = probeShare

var Formats = &formats
