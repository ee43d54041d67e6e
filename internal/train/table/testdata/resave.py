"""Writes the tables in this folder as other tools save one. Run it here, with pandas, pyarrow, fastparquet, DuckDB and Polars."""

import duckdb
import pandas as pd
import polars as pl

rows = range(40)
table = pd.DataFrame({
    "path": [f"p{i}" for i in rows],
    "label": [f"l{i % 3}" for i in rows],
    "sha256": [f"{i:02x}" + "0" * 62 for i in rows],
    "size": rows,
    "group": "",
    "date": [pd.Timestamp("2020-01-01", tz="UTC") + pd.Timedelta(days=i) if i % 5 else pd.NaT for i in rows],
    "split": ["train" if i % 4 else "val" for i in rows],
    "signature": [bytes([i]) for i in rows],
    **{f"f_{k}": [i * k / 4 for i in rows] for k in range(3)},
})
table.attrs["malgrain"] = {
    "format": 1, "features": "f", "versions": {"f": 2, "signature": 1},
    "layout": '{"width": 8}', "input": "bytes", "columns": "f_0 f_1 f_2",
}
table = table[table["size"] % 7 != 3]
table.to_parquet("default.parquet")

rearranged = table.assign(
    label=table.label.astype("category"), group=None, date=table.date.dt.date,
    f_0=table.f_0.astype("int32"), f_2=table.f_2.astype("float32"),
    notes=[{"tags": ["a", "b"], "path": 1}] * len(table),
)
rearranged[rearranged.columns[::-1]].set_index("path").to_parquet("rearranged.parquet", compression=None)

table.assign(date=table.date.dt.as_unit("ns")).to_parquet(
    "version2.parquet", data_page_version="2.0", compression="zstd", use_dictionary=["label"],
    row_group_size=20, data_page_size=64, write_batch_size=8,
)

table.assign(f_1=table.f_1.where(table["size"] != 5)).to_parquet("missing.parquet", compression="gzip")

table.to_parquet("delta.parquet", compression="brotli", use_dictionary=False, column_encoding={
    "path": "DELTA_BYTE_ARRAY", "sha256": "DELTA_LENGTH_BYTE_ARRAY", "size": "DELTA_BINARY_PACKED", "f_1": "BYTE_STREAM_SPLIT",
})
texts = dict.fromkeys(["path", "label", "sha256", "group", "split"], object)
table.astype(texts).to_parquet("fastparquet.parquet", engine="fastparquet", compression="gzip")

# These keep the metadata as malgrain's messages advise.
duckdb.sql("SET VARIABLE attrs = (SELECT decode(value) FROM parquet_kv_metadata('default.parquet') WHERE key = 'PANDAS_ATTRS')")
keep = "KV_METADATA {PANDAS_ATTRS: getvariable('attrs')}"
columns = "* EXCLUDE __index_level_0__ FROM 'default.parquet'"
duckdb.sql(f"COPY (SELECT 0.5 AS score, {columns}) TO 'duckdb.parquet' ({keep})")
duckdb.sql(f"COPY (SELECT {columns}) TO 'duckdb2.parquet' ({keep}, PARQUET_VERSION V2, COMPRESSION lz4)")
frame = pl.read_parquet("default.parquet").drop("__index_level_0__")
frame.write_parquet("polars.parquet", metadata={"PANDAS_ATTRS": pl.read_parquet_metadata("default.parquet")["PANDAS_ATTRS"]})

duckdb.sql("COPY (SELECT path FROM 'default.parquet' LIMIT 1) TO 'duckdb-bare.parquet'")
frame.select("path").head(1).write_parquet("polars-bare.parquet")
pd.DataFrame({"path": ["p0"]}).to_parquet("pandas-bare.parquet")
