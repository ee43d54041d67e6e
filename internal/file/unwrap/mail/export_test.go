package mail

const MaxMultipartDepth = maxMultipartDepth
const TNEFMagic = tnefMagic
