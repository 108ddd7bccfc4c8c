//! Random StreamIt programs, and what they mean when each part is run a bit at a time.

use fastrand::Rng;

pub enum Stream {
    /// Each output is the exclusive or of some bits, and of a constant.
    Filter {
        pop: usize,
        peek: usize,
        outputs: Vec<(Vec<usize>, u8)>,
    },
    Pipeline(Vec<Stream>),
    /// Each branch with its weights. With none for the splitter, it duplicates.
    SplitJoin(Vec<(Option<usize>, Stream, usize)>),
}

impl Stream {
    pub fn random(rng: &mut Rng) -> Stream {
        match rng.u8(..4) {
            0 => Stream::Pipeline((0..2).map(|_| Stream::part(rng)).collect()),
            1 => Stream::part(rng),
            2 => Stream::filter(rng, 100),
            _ => Stream::filter(rng, 12),
        }
    }

    fn part(rng: &mut Rng) -> Stream {
        if rng.bool() {
            return Stream::filter(rng, 6);
        }
        let duplicates = rng.bool();
        let branches: Vec<Stream> = (0..rng.usize(2..4)).map(|_| Stream::filter(rng, 4)).collect();
        let weigh = |branch: Stream| {
            let Stream::Filter { pop, outputs, .. } = &branch else { unreachable!() };
            let (pop, push) = (*pop, outputs.len());
            if duplicates { (None, branch, 12 / pop * push) } else { (Some(pop), branch, push) }
        };
        Stream::SplitJoin(branches.into_iter().map(weigh).collect())
    }

    /// It keeps some bits, reorders them, or mixes them.
    fn filter(rng: &mut Rng, most: usize) -> Stream {
        let pop = if rng.u8(..3) == 0 { 1 << most.ilog2() } else { rng.usize(1..=most) };
        let mut bits: Vec<usize> = (0..pop).collect();
        match rng.u8(..3) {
            0 => bits.retain(|&bit| bit == pop / 2 || rng.bool()),
            1 => rng.shuffle(&mut bits),
            _ => {
                let (peek, push) = (pop + rng.usize(..2) * rng.usize(..most), rng.usize(1..=most));
                let output = |_| ((0..rng.usize(..5)).map(|_| rng.usize(..peek)).collect(), rng.u8(..8) / 7);
                return Stream::Filter { pop, peek, outputs: (0..push).map(output).collect() };
            }
        }
        Stream::Filter { pop, peek: pop, outputs: bits.into_iter().map(|bit| (vec![bit], 0)).collect() }
    }

    pub fn text(&self, name: &str) -> String {
        let add = |stream: &Stream| format!("add {}", stream.text(""));
        match self {
            Stream::Filter { pop, peek, outputs } => {
                let push = |(bits, constant): &(Vec<usize>, u8)| {
                    format!(
                        "push({constant}{}); ",
                        bits.iter().map(|bit| format!(" ^ peek({bit})")).collect::<String>()
                    )
                };
                format!(
                    "bit->bit filter {name} {{ work push {} pop {pop} peek {peek} {{ {}for (int i = 0; i < {pop}; i++) pop(); }} }}\n",
                    outputs.len(),
                    outputs.iter().map(push).collect::<String>()
                )
            }
            Stream::Pipeline(parts) => {
                format!("pipeline {name} {{\n{}}}\n", parts.iter().map(add).collect::<String>())
            }
            Stream::SplitJoin(branches) => {
                let weights = |weights: Vec<usize>| {
                    format!("roundrobin({})", format!("{weights:?}").trim_matches(['[', ']']))
                };
                let split = branches
                    .iter()
                    .map(|branch| branch.0)
                    .collect::<Option<_>>()
                    .map_or("duplicate".into(), weights);
                let adds: String = branches.iter().map(|branch| add(&branch.1)).collect();
                let join = weights(branches.iter().map(|branch| branch.2).collect());
                format!("splitjoin {name} {{ split {split};\n{adds}join {join}; }}\n")
            }
        }
    }

    pub fn run(&self, input: &[u8]) -> Vec<u8> {
        match self {
            Stream::Filter { pop, peek, outputs } => {
                let firings = input.windows(*peek).step_by(*pop);
                let output = |seen: &[u8], (bits, constant): &(Vec<usize>, u8)| {
                    bits.iter().fold(*constant, |sum, &bit| sum ^ seen[bit])
                };
                firings.flat_map(|seen| outputs.iter().map(move |each| output(seen, each))).collect()
            }
            Stream::Pipeline(parts) => parts.iter().fold(input.to_vec(), |bits, part| part.run(&bits)),
            Stream::SplitJoin(branches) => {
                let (round, mut start) = (branches.iter().filter_map(|branch| branch.0).sum(), 0);
                let run = |(share, branch, _): &(Option<usize>, Stream, usize)| {
                    let Some(share) = share else { return branch.run(input) };
                    start += share;
                    branch.run(
                        &input
                            .chunks_exact(round)
                            .flat_map(|all| &all[start - share..start])
                            .copied()
                            .collect::<Vec<_>>(),
                    )
                };
                let results: Vec<Vec<u8>> = branches.iter().map(run).collect();
                let turns = || results.iter().zip(branches).map(|(bits, branch)| bits.chunks_exact(branch.2));
                let joins = turns().map(|turns| turns.len()).min().unwrap();
                (0..joins)
                    .flat_map(|join| turns().flat_map(move |mut turns| turns.nth(join).unwrap()))
                    .copied()
                    .collect()
            }
        }
    }
}
