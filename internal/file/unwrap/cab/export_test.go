package cab

const LZX = cabLZX
const HeaderSize = cabHeaderSize
const Quantum = cabQuantum
const MSZIP = cabMSZIP
const ToNext = cabToNext
const Stored = cabStored
