//! A t-SNE map of posts' vectors, turned so that the four roles lie as near as can be to their quadrants.

use argmine_encoder::dot;
use bhtsne::{Neighbor, tSNE};
use rand::Rng;
use serde::Serialize;

use crate::{Role, seeded};

#[derive(Clone, Debug, Serialize)]
pub(super) struct Map {
    /// Each post's place, from -1 to 1 both ways, and its label.
    points: Vec<(f32, f32, usize)>,
    /// For the four roles: in each one's quadrant, the posts of each label.
    quadrants: Option<Vec<(Role, Vec<usize>)>>,
    /// The share of the posts that lie in their own role's quadrant.
    in_place: Option<f64>,
}

/// Information grows to the right, and inference upwards.
fn quadrant([x, y]: [f32; 2]) -> Role {
    let is_there = |role: &Role| role.has_information() == (x > 0.0) && role.has_inference() == (y > 0.0);
    Role::ALL.into_iter().find(is_there).expect("each quadrant has a role")
}

impl Map {
    /// For vectors of length 1. Too few posts have no map.
    pub fn new(vectors: &[&[f32]], labels: &[usize], names: &[String]) -> Option<Self> {
        let perplexity =
            Some((vectors.len().saturating_sub(2) / 3).min(30)).filter(|&perplexity| perplexity >= 2)?;
        let mut random = seeded(0, 0);
        let start: Vec<f32> = (0..2 * vectors.len()).map(|_| random.random_range(-1e-4..1e-4)).collect();
        let nearest = |post: usize| {
            let neighbour = |index| Neighbor {
                index,
                distance: (2.0 - 2.0 * dot(vectors[post], vectors[index])).max(0.0).sqrt(),
            };
            let mut others: Vec<_> =
                (0..vectors.len()).filter(|&other| other != post).map(neighbour).collect();
            others.sort_by(|one, other| one.distance.total_cmp(&other.distance));
            others.drain(..3 * perplexity).collect()
        };
        let neighbours: Vec<_> = (0..vectors.len()).map(nearest).collect();
        let embed = || {
            tSNE::<f32, _, 2>::new(vectors)
                .perplexity(perplexity as f32)
                .initial_embedding(start)
                .barnes_hut_with_neighbors(0.5, &neighbours)
                .embedding()
        };
        // On several threads its sums come in any order, and the map differs from run to run.
        let places = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok()?.install(embed);
        let places = places.as_chunks::<2>().0;
        let centre =
            [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f32>() / places.len() as f32);
        let reach = places
            .iter()
            .map(|[x, y]| (x - centre[0]).hypot(y - centre[1]))
            .fold(f32::MIN_POSITIVE, f32::max);
        // t-SNE's own orientation is chance, so every whole degree is tried, and its mirror image.
        let turned = |turn: u16| {
            let ((sin, cos), mirror) =
                (f32::from(turn).to_radians().sin_cos(), if turn < 360 { 1.0 } else { -1.0 });
            let places =
                places.iter().map(move |[x, y]| (mirror * (x - centre[0]) / reach, (y - centre[1]) / reach));
            places.map(move |(x, y)| [cos * x - sin * y, sin * x + cos * y]).zip(labels)
        };
        let roles = Role::of_all(names);
        let in_place = |turn| {
            roles
                .as_ref()
                .map(|roles| turned(turn).filter(|&(place, &label)| quadrant(place) == roles[label]).count())
        };
        let best = (0..720).rev().max_by_key(|&turn| in_place(turn))?;
        let counts = |role| {
            (0..names.len())
                .map(|label| {
                    turned(best).filter(|&(place, &own)| own == label && quadrant(place) == role).count()
                })
                .collect()
        };
        Some(Self {
            points: turned(best).map(|([x, y], &label)| (x, y, label)).collect(),
            quadrants: roles.is_some().then(|| Role::ALL.map(|role| (role, counts(role))).into()),
            in_place: in_place(best).map(|posts| posts as f64 / labels.len() as f64),
        })
    }
}
