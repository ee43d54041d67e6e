package iso

const RecordHeader = recordHeaderSize
const Sector = sectorSize
const FirstDescriptor = firstDescriptor
