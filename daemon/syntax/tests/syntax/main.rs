mod fingerprints;
mod hostile;
mod imports;
mod languages;
mod mutations;
mod signatures;
