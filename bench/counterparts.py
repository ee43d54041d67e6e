"""The usual counterpart of each descriptor and classifier, on one thread. counterparts.go runs this.

Each line of standard input is a JSON list of a task and its arguments, and is answered with a timing.
Needs NumPy, OpenCV, scikit-image 0.25 or later, PyWavelets, scikit-learn, LightGBM and pefile; for the network, PyTorch.
"""
import os

# These are read when NumPy loads. The last two keep OpenBLAS from choosing the best code for the processor.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import functools
import json
import runpy
import sys
import time
import warnings

import cv2
import numpy as np
import pefile
import pywt
from lightgbm import LGBMClassifier
from skimage import feature
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

cv2.setNumThreads(1)
warnings.simplefilter("ignore", UserWarning)


def moments(response):
    return cv2.norm(response, cv2.NORM_L2SQR) / response.size, cv2.norm(response, cv2.NORM_L1) / response.size


def miniature(grey):
    return cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA)


def gabor_kernel(wavelength, angle):
    side = 2 * int(np.ceil(3 * 0.56 * wavelength)) + 1
    return cv2.getGaborKernel((side, side), 0.56 * wavelength, angle, wavelength, 1, 0, cv2.CV_32F)


GABOR_BANK = [gabor_kernel(2.5 * 2 ** (scale / 2), turn * np.pi / 8) for scale in range(5) for turn in range(8)]


def gabor40(grey):
    unit = np.float32(grey) / 255
    return [moments(cv2.filter2D(unit, -1, kernel, borderType=cv2.BORDER_REFLECT)) for kernel in GABOR_BANK]


def gist_gain(scale, orientations, turn):
    frequency = np.fft.fftfreq(64) + 1j * np.fft.fftfreq(64)[:, None]
    angle = np.angle(np.exp(1j * (np.angle(frequency) + np.pi * turn / orientations)))
    gain = np.exp(-3.5 * (abs(frequency) / (0.3 / 1.85**scale) - 1) ** 2 - np.pi * orientations**2 / 32 * angle**2)
    return np.float32(np.dstack([gain, gain]))


GIST_BANK = [gist_gain(scale, n, turn) for scale, n in enumerate((8, 8, 4)) for turn in range(n)]


def gist(grey):
    def blur(image):
        return cv2.GaussianBlur(image, (0, 0), 3.47)  # the gain 2^(-f²/16) on 74 pixels

    logs = np.log1p(np.float32(miniature(grey)))
    detail = logs - blur(logs)
    spectrum = cv2.dft(detail / (0.2 + np.sqrt(blur(detail * detail))), flags=cv2.DFT_COMPLEX_OUTPUT)
    responses = (cv2.magnitude(*cv2.split(cv2.idft(spectrum * gain))) for gain in GIST_BANK)
    return [cv2.resize(response, (4, 4), interpolation=cv2.INTER_AREA) for response in responses]


def lbp(grey):
    return np.bincount(feature.local_binary_pattern(grey, 8, 1, "nri_uniform").astype(np.uint8).ravel(), minlength=59) / grey.size


def dwt(grey):
    approximation, values = np.float32(grey) / 255, []
    for _ in range(4):
        approximation, details = pywt.dwt2(approximation, "haar", "symmetric")
        values += map(moments, (approximation, *details))
    return values


def glcm(grey):
    matrices = feature.graycomatrix(grey >> 4, [1], np.arange(4) * np.pi / 4, levels=16, symmetric=True, normed=True)
    return [feature.graycoprops(matrices, name) for name in ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")]


HOG = cv2.HOGDescriptor((64, 64), (32, 32), (16, 16), (16, 16), 9)

DESCRIPTORS = {
    "gabor40": gabor40,
    "gist": gist,
    "lbp": lbp,
    "dwt": dwt,
    "glcm": glcm,
    "hog": lambda grey: HOG.compute(miniature(grey)),
    "bytes": lambda grey: cv2.calcHist([grey], [0], None, [256], [0, 256]) / grey.size,
}


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def boosted(_):
    return LGBMClassifier(colsample_bytree=0.2, n_jobs=1, verbose=-1)


# Each takes the number of features.
CLASSIFIERS = {
    "gda": lambda _: LinearDiscriminantAnalysis(solver="lsqr"),  # several times quicker than the default solver
    "qda": lambda _: QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.5),
    "nb": lambda _: GaussianNB(),
    "knn": lambda _: scaled(KNeighborsClassifier(5, weights="distance")),
    "svm": lambda d: scaled(SVC(C=10, gamma=1 / d)),
    "svm-cubic": lambda d: scaled(SVC(C=10, gamma=1 / d, kernel="poly", coef0=1)),
    "forest": lambda _: RandomForestClassifier(200, random_state=1),
    "extra": lambda d: ExtraTreesClassifier(200, max_features=min(round(2 * d**0.5), d), random_state=1),
    "additive": boosted,
    "ensemble": boosted,
}


def clock(count, work):
    """Returns the seconds for one of the count things that work does, and its result. Short work is repeated."""
    start, calls = time.perf_counter(), 0
    while calls == 0 or time.perf_counter() - start < 0.05:
        result, calls = work(), calls + 1
    return (time.perf_counter() - start) / (calls * count), result


def time_descriptor(descriptor, paths):
    greys = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]
    seconds, _ = clock(len(greys), lambda: [DESCRIPTORS[descriptor](grey) for grey in greys])
    return {"seconds": seconds}


def time_pefile(paths):
    def parse_all():
        for path in paths:
            with open(path, "rb") as file:
                pefile.PE(data=file.read())  # given a name, pefile would also collect garbage after each file

    return {"seconds": clock(1, parse_all)[0]}


@functools.cache
def load_problem(path):
    with open(path) as file:
        parts = json.load(file)
    return [(np.float32(parts[name]["X"]), np.array(parts[name]["Y"])) for name in ("Train", "Test")]


def time_classifier(classifier, problem):
    (x, y), (queries, truth) = load_problem(problem)
    training, model = clock(1, lambda: CLASSIFIERS[classifier](x.shape[1]).fit(x, y))
    # SVC has probabilities only at five times the training, so it gives just its guesses.
    predict = getattr(model, "predict_proba", model.predict)
    predicting, _ = clock(len(queries), lambda: predict(queries))
    return {"seconds": training, "prediction": predicting, "accuracy": model.score(queries, truth)}


def time_network(script, problem):
    import torch

    (x, y), _ = load_problem(problem)
    pictures = torch.tensor((x - x.mean()) / x.std()).reshape(-1, 1, 64, 64)
    peer = runpy.run_path(script)
    training, network = clock(peer["EPOCHS"] * len(x), lambda: peer["fit"](pictures, torch.tensor(y)))
    with torch.inference_mode():
        predicting, _ = clock(len(x), lambda: [network(picture) for picture in pictures.split(1)])
    return {"seconds": training, "prediction": predicting}


if __name__ == "__main__":
    for line in sys.stdin:
        task, *arguments = json.loads(line)
        print(json.dumps(globals()["time_" + task](*arguments)), flush=True)
