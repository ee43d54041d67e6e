package texture

// registry holds every descriptor, one a line.
var registry = []descriptor{
	sfta("sfta", 4),
	sfta("sfta2", 2),
	sfta("sfta3", 3),
	sfta("sfta4", 4),
	sfta("sfta5", 5),
	sfta("sfta6", 6),
	sfta("sfta7", 7),
	sfta("sfta8", 8),
	gabor("gabor", 3, 2),
	gabor("gabor40", 5, 8),
	gist,
	lbp,
	dwt,
	glcm,
	hog,
	miniaturePixels,
	dct,
	peHeader,
	lead,
	byteShares,
	ngrams,
	blockEntropy,
	bands,
	rowProfile,
}
