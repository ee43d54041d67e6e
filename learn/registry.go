package learn

// registry holds every classifier, one a line.
var registry = []classifier{
	{name: "gda", fit: fitGDA, decode: decodeGDA},
	{name: "qda", fit: fitQDA, decode: decodeQDA},
	{name: "nb", fit: fitNB, decode: decodeNB},
	{name: "knn", fit: fitKNN, decode: decodeKNN, parameters: []parameter{knnNeighbours}},
	{name: "svm", fit: rbfKernel.fit, decode: rbfKernel.decode, parameters: []parameter{svmPenalty}},
	{name: "svm-cubic", fit: cubicKernel.fit, decode: cubicKernel.decode, parameters: []parameter{svmPenalty}},
	{name: "forest", fit: breiman.fit, decode: decodeForest, parameters: []parameter{forestTrees}, binned: true},
	{name: "extra", fit: extraRandom.fit, decode: decodeForest, parameters: []parameter{forestTrees}, binned: true},
	{name: "additive", fit: fitAdditive, decode: decodeAdditive, binned: true},
	{name: "ensemble", fit: fitEnsemble, decode: decodeEnsemble, binned: true},
	{name: "cnn", fit: fitCNN, decode: decodeCNN, parameters: []parameter{cnnEpochs}, checkParts: checkOnlyPicture},
	{name: "fusion", fit: fitFusion, decode: decodeFusion, parameters: []parameter{cnnEpochs, svmPenalty}, checkParts: checkOnePicture},
}
