//! The forward map of electrical impedance tomography: from conductivities to the potentials at point electrodes.

use tybec_ir::Format;
use tybec_ir::trace::{Scalar, Traced, Tracer};

use crate::factor::{Analysis, Breakdown, Factor};
use crate::{ASSEMBLY, FACTORISATION, MISFIT, Mesh, Method, Objective, SOLVE};

/// Nodes are those of a [`Mesh`].
pub struct Setup {
    pub electrodes: Vec<usize>,
    /// The node that is held at zero.
    pub ground: usize,
    /// For each pattern, the current into each electrode. The ground takes whatever is left.
    pub patterns: Vec<Vec<f64>>,
    pub measured: Option<Measured>,
}

/// What the potentials are compared with.
pub enum Measured {
    /// The input `measured`.
    AtRunTime,
    Known(Vec<f64>),
}

pub struct Eit {
    mesh: Mesh,
    setup: Setup,
    analysis: Analysis,
}

impl Setup {
    /// Pattern k drives a current of 1 from electrode k to the next.
    pub fn adjacent_drive(electrodes: usize) -> Vec<Vec<f64>> {
        let current =
            |from: usize, at: usize| f64::from(at == from) - f64::from(at == (from + 1) % electrodes);
        (0..electrodes).map(|from| (0..electrodes).map(|at| current(from, at)).collect()).collect()
    }

    /// The matrix has none for the ground.
    fn row(&self, node: usize) -> Option<usize> {
        (node != self.ground).then(|| node - usize::from(node > self.ground))
    }
}

impl Eit {
    pub fn new(mesh: Mesh, setup: Setup, objective: Objective) -> Eit {
        let size = mesh.node_tags.len() - 1;
        let between =
            mesh.edges.iter().filter_map(|edge| Some([setup.row(edge.ends[0])?, setup.row(edge.ends[1])?]));
        let entries: Vec<_> = (0..size).map(|row| [row, row]).chain(between).collect();
        Eit { analysis: Analysis::new(size, &entries, objective), mesh, setup }
    }

    /// The file's number for each element.
    pub fn elements(&self) -> &[usize] {
        &self.mesh.element_tags
    }

    pub fn potential_count(&self) -> usize {
        self.setup.patterns.len() * self.setup.electrodes.len()
    }

    /// About how many a problem takes.
    pub fn operations(&self) -> u64 {
        let assembly: usize = self.mesh.edges.iter().map(|edge| 2 * edge.stiffness.len() + 1).sum();
        let solve = self.reciprocal_operations().min(self.direct_operations());
        self.analysis.elimination.operations().saturating_add(solve).saturating_add(assembly as u64)
    }

    /// The input is `sigma`. The output is `potentials`, pattern by pattern, or else `misfit`.
    pub fn trace(&self, tracer: &Tracer, method: Method) {
        tracer.step(ASSEMBLY);
        let entries = self.assemble(&tracer.input("sigma", self.elements().len()));
        tracer.step(FACTORISATION);
        let factor = self.analysis.factor(&entries, method);
        tracer.step(SOLVE);
        let potentials = self.potentials(&factor.with(method.solver));
        let Some(measured) = &self.setup.measured else { return tracer.output("potentials", &potentials) };
        tracer.step(MISFIT);
        let measured = match measured {
            Measured::AtRunTime => tracer.input("measured", potentials.len()),
            Measured::Known(numbers) => numbers.iter().copied().map(Traced::from).collect(),
        };
        let errors = potentials.into_iter().zip(measured).map(|(simulated, measured)| simulated - measured);
        tracer.output("misfit", &[errors.map(|error| error * error).sum()]);
    }

    /// The row that it names is the file's number for a node.
    pub fn check(&self, sigma: &[f64], format: Format) -> Option<Breakdown> {
        let breakdown = self.analysis.breakdown(&self.assemble(sigma), format)?;
        let node = breakdown.row + usize::from(breakdown.row >= self.setup.ground);
        Some(Breakdown { row: self.mesh.node_tags[node], ..breakdown })
    }

    /// The diagonal, and then the edges. Each row sums to zero, which gives the diagonal with no products.
    fn assemble<S: Scalar>(&self, sigma: &[S]) -> Vec<S> {
        let mut entries = vec![S::from(0.0); self.mesh.node_tags.len() - 1];
        for edge in &self.mesh.edges {
            let entry: S = edge.stiffness.iter().map(|&(element, unit)| sigma[element] * unit.into()).sum();
            let rows = edge.ends.map(|end| self.setup.row(end));
            rows.into_iter().flatten().for_each(|row| entries[row] -= entry);
            entries.extend(rows.iter().all(Option::is_some).then_some(entry));
        }
        entries
    }

    fn potentials<S: Scalar>(&self, factor: &Factor<S>) -> Vec<S> {
        let (patterns, electrodes) = (&self.setup.patterns, self.electrode_rows());
        let zeros = vec![S::from(0.0); self.analysis.elimination.rows.len()];
        if self.direct_operations() < self.reciprocal_operations() {
            let mut sides = vec![zeros; patterns.len()];
            for (side, currents) in sides.iter_mut().zip(patterns) {
                driven(&electrodes, currents).for_each(|(row, current)| side[row] += current.into());
            }
            let at_electrodes = |all: &Vec<S>| -> Vec<S> {
                electrodes.iter().map(|row| row.map_or(0.0.into(), |row| all[row])).collect()
            };
            return factor.solve(&sides).iter().flat_map(at_electrodes).collect();
        }
        // With Y = L \ electrodes, the resistances among the electrodes are Y' D \ Y. No backward solve is left.
        let mut sides = vec![zeros; electrodes.len()];
        for (side, row) in sides.iter_mut().zip(&electrodes) {
            row.iter().for_each(|&row| side[self.analysis.elimination.pivots[row]] = 1.0.into());
        }
        factor.forward(&mut sides);
        let mut scaled = sides.clone();
        factor.scale(&mut scaled);
        let resistance = |a: usize, b: usize| sides[a].iter().zip(&scaled[b]).map(|(&y, &z)| y * z).sum();
        let resistances: Vec<Vec<S>> =
            (0..sides.len()).map(|b| (0..=b).map(|a| resistance(a, b)).collect()).collect();
        let potential = |currents: &[f64], at: usize| -> S {
            currents
                .iter()
                .enumerate()
                .map(|(from, &current)| resistances[from.max(at)][from.min(at)] * current.into())
                .sum()
        };
        patterns.iter().flat_map(|currents| (0..currents.len()).map(|at| potential(currents, at))).collect()
    }

    fn electrode_rows(&self) -> Vec<Option<usize>> {
        self.setup.electrodes.iter().map(|&node| self.setup.row(node)).collect()
    }

    /// Of the solve by way of the resistances.
    fn reciprocal_operations(&self) -> u64 {
        let (elimination, electrodes) = (&self.analysis.elimination, self.electrode_rows());
        let reach = elimination.reach(electrodes.iter().copied());
        let currents: usize =
            self.setup.patterns.iter().map(|currents| driven(&electrodes, currents).count()).sum();
        let sweeps: u64 =
            reach.iter().zip(&elimination.counts).map(|(sides, count)| sides * (2 * count + sides)).sum();
        sweeps + (2 * currents * electrodes.len()) as u64
    }

    /// Of a forward and a backward solve for each pattern.
    fn direct_operations(&self) -> u64 {
        let (elimination, electrodes, patterns) =
            (&self.analysis.elimination, self.electrode_rows(), &self.setup.patterns);
        let forward = elimination
            .reach(patterns.iter().map(|currents| driven(&electrodes, currents).map(|driven| driven.0)));
        let backward = elimination.reach([electrodes.iter().flatten().copied()].into_iter());
        let sides = forward
            .iter()
            .zip(backward)
            .map(|(forward, backward)| forward + backward * patterns.len() as u64);
        sides.zip(&elimination.counts).map(|(sides, count)| 2 * sides * count).sum()
    }
}

/// The rows into which a pattern drives a current.
fn driven(electrodes: &[Option<usize>], currents: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    electrodes
        .iter()
        .zip(currents)
        .filter_map(|(row, &current)| Some((row.filter(|_| current != 0.0)?, current)))
}
