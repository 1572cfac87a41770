//! Reading of each dialect, by example.

mod bash;
mod limits;
mod render;
mod texts;
mod windows;
