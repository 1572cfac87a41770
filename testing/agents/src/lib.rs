//! Real agent hosts driven by a scripted model.
