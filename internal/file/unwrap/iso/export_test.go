package iso

const RecordHeader = isoRecordHeader
const Sector = isoSector
const FirstDescriptor = isoFirstDescriptor
