"""Tokenisation and layout inference for text, workbooks and DataFrames."""
