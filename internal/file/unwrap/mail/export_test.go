package mail

const MaxMultipartDepth = maxMultipartDepth
