//! What a server in production goes through: dumps, crashes, upgrades, limits and long use.

mod crashes;
mod dumps;
mod endurance;
mod limits;
mod stored;
mod upgrades;
