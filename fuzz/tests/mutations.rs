//! A short, seeded run of each target.

use fastrand::Rng;
use sonde_fuzz::TARGETS;

fn mutated(seeds: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = rng.choice(seeds).unwrap().clone();
    for _ in 0..rng.u32(1..3) {
        let (at, other) = (rng.usize(..=bytes.len()), rng.choice(seeds).unwrap());
        let (gone, from) = (at..bytes.len().min(at + rng.usize(..3)), rng.usize(..other.len()));
        match rng.u32(..3) {
            0 => drop(bytes.splice(gone.clone(), gone.map(|_| rng.u8(..)))),
            1 => drop(bytes.splice(gone.clone(), gone.map(|_| rng.digit(10) as u8))),
            _ => drop(bytes.splice(gone, other[from..].iter().copied().take(rng.usize(..20)))),
        }
    }
    bytes
}

#[test]
fn no_mutation_panics() {
    for target in TARGETS {
        let (seeds, mut rng) = ((target.seeds)(), Rng::with_seed(11));
        let is_accepted = |bytes: &Vec<u8>| {
            let outcome = std::panic::catch_unwind(|| (target.run)(bytes));
            outcome.unwrap_or_else(|_| panic!("{}: b\"{}\"", target.name, bytes.escape_ascii()))
        };
        let accepted = (0..2000).map(|_| mutated(&seeds, &mut rng)).filter(is_accepted).count();
        assert!((20..1990).contains(&accepted), "{} accepted {accepted}", target.name);
    }
}
