mod fingerprints;
mod hostile;
mod imports;
