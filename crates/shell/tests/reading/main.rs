//! Reading of each dialect, by example and against the real shells.

mod bash;
mod limits;
mod real_bash;
mod real_powershell;
mod render;
mod windows;
