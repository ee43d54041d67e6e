"""Predicts malgrain's folds with scikit-learn, and adds a feature to its table."""
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

table = pd.read_csv("features.csv", index_col="path")
features = table.drop(columns="label")
runs = []
for (repeat, fold), test in pd.read_csv("ours.csv").groupby(["repeat", "fold"]):
    train = table.index.difference(test.path)
    model = LinearDiscriminantAnalysis().fit(features.loc[train], table.label[train])
    scores = pd.DataFrame(model.predict_proba(features.loc[test.path]), columns=model.classes_)
    runs.append(test[["path", "label", "repeat", "fold"]].assign(
        predicted=scores.idxmax(axis=1).values,
        malware_probability=1 - scores["Other"].values,
        recipe="my-lda",
    ))
pd.concat(runs).to_csv("mine.csv", index=False)

table.assign(own_spread=features.std(axis=1)).to_csv("own.csv")
