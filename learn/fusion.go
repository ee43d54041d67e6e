package learn

import (
	"context"

	"github.com/malgrain/malgrain/internal/base/cnn"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// fusion is a cubic support vector machine on rows whose picture has been replaced by a network's hidden layer.
// It follows Nisa et al. (2020), but their networks were pretrained on ImageNet, and this one is trained from scratch.
type fusion struct {
	picture convolutional
	svm     predictor
}

func fitFusion(ctx context.Context, data Data, config settings) (predictor, error) {
	if err := checkSVMClasses(data.Classes); err != nil { // before the network takes its time
		return nil, err
	}
	picture, err := trainCNN(ctx, data, config)
	if err != nil {
		return nil, err
	}
	f := fusion{picture: picture}
	joined := Data{X: make([][]float32, len(data.X)), Y: data.Y, Classes: data.Classes}
	err = parallel.For(ctx, config.Threads, len(data.X), func(_, i int) {
		joined.X[i] = make([]float32, f.joinedLen(len(data.X[i])))
		f.join(joined.X[i], data.X[i])
	})
	if err != nil {
		return nil, err
	}
	f.svm, err = cubicKernel.fit(ctx, joined, config)
	return &f, err
}

func (f *fusion) joinedLen(features int) int {
	return features - f.picture.network.Pixels() + cnn.Hidden
}

// join sets dst to the features outside the picture, then the hidden layer, so that the picture's place makes no difference.
func (f *fusion) join(dst, x []float32) {
	n := copy(dst, x[:f.picture.start])
	n += copy(dst[n:], x[f.picture.end():])
	f.picture.hiddenTo(dst[n:], x)
}

func (f *fusion) predict(dst []float64, x []float32) {
	joined := float32Pool.get(f.joinedLen(len(x)))
	defer float32Pool.put(joined)
	f.join(*joined, x)
	f.svm.predict(dst, *joined)
}

func (f *fusion) encode(w *wire.Writer) {
	f.picture.encode(w)
	f.svm.encode(w)
}

func decodeFusion(r *wire.Reader, features, classes int) predictor {
	f := &fusion{picture: readCNN(r, features, classes)}
	f.svm = cubicKernel.decode(r, f.joinedLen(features), classes)
	return f
}
