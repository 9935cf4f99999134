mod fingerprints;
mod hostile;
mod imports;
mod languages;
mod lowering;
mod mutations;
mod signatures;
