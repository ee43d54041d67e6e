package cab

const LZX = methodLZX
const HeaderSize = headerSize
const Quantum = methodQuantum
const MSZIP = methodMSZIP
const ToNext = toNext
const Stored = methodStored
