"""Tables in, the model and moments files, and safe writing."""
