//! Finds columns that add nothing to the ones before them. Conditioning on a copy of a source would hide its links.

use crate::lagged::Samples;
use reslink_common::{Matrix, Recording};
use reslink_numerics::{add_gram, add_product, view, view_mut};

/// A column is dependent when the others leave less than this share of its variance, which is about what rounding
/// to six digits leaves. Nodes that are merely synchronised stay above it.
const UNEXPLAINED: f64 = 1e-11;
/// In units of standard deviations; smaller coefficients are rounding.
const INVOLVED: f64 = 1e-3;
/// Smooth signals are nearly dependent on many others by accident, through huge coefficients that cancel. Sums,
/// averages and copies are not.
const LARGEST_COEFFICIENT: f64 = 1e3;

#[derive(Debug, PartialEq)]
pub(crate) enum Defect {
    Constant,
    /// A linear function of these earlier columns.
    Follows(Vec<usize>),
}

/// Of all pairs of variables.
pub(crate) fn correlation(recording: &Recording) -> Matrix {
    let (spreads, samples) = (recording.spreads(), Samples::of_runs(Some(0..recording.rows()), 0));
    let mut products = samples.sum_over_parts((spreads.len(), spreads.len()), |sum, part| {
        add_gram(view_mut(sum), view(&part.variables(recording, &spreads, 0)), 1.0 / recording.rows() as f64);
    });
    products.fill_upper_triangle_with_lower_triangle();
    products
}

/// Takes the variables in `order`. All indices in the result are positions in `order`.
pub(crate) fn find_defects(recording: &Recording, order: &[usize]) -> Vec<(usize, Defect)> {
    let correlation = {
        let all = correlation(recording);
        Matrix::from_fn(order.len(), order.len(), |row, column| all[(order[row], order[column])])
    };
    // With few rows to a column, any column is a combination of the others. Then only copies mean something.
    let mut basis = (recording.rows() >= 2 * order.len()).then(|| Basis::new(&correlation));
    let (mut defects, mut kept) = (Vec::new(), Vec::new());
    for column in 0..order.len() {
        let values = recording.column(order[column]);
        let original = kept.iter().find(|&&other| 1.0 - correlation[(other, column)].powi(2) < UNEXPLAINED);
        if values.iter().all(|&value| value == values[0]) {
            defects.push((column, Defect::Constant));
        } else if let Some(&original) = original {
            defects.push((column, Defect::Follows(vec![original])));
        } else if let Some(others) = basis.as_mut().and_then(|basis| basis.add(column)) {
            defects.push((column, Defect::Follows(others)));
        } else {
            kept.push(column);
        }
    }
    defects
}

/// A Cholesky factor that grows a column at a time and passes over dependent ones.
struct Basis<'a> {
    correlation: &'a Matrix,
    factor: Matrix,
    members: Vec<usize>,
}

impl<'a> Basis<'a> {
    fn new(correlation: &'a Matrix) -> Self {
        Self { correlation, factor: Matrix::zeros(correlation.nrows(), correlation.nrows()), members: Vec::new() }
    }

    /// Adds `column`, or returns the members of which it is a combination.
    fn add(&mut self, column: usize) -> Option<Vec<usize>> {
        let count = self.members.len();
        let (known, mut next) = view_mut(&mut self.factor).get_mut(column.., ..count + 1).split_at_col_mut(count);
        next.copy_from(view(self.correlation).get(column.., column..column + 1));
        add_product(next.as_mut(), known.as_ref(), known.as_ref().subrows(0, 1).transpose(), -1.0);
        let unexplained = next[(0, 0)];
        if unexplained >= UNEXPLAINED {
            next *= unexplained.sqrt().recip();
            self.members.push(column);
            return None;
        }
        let mut coefficients = vec![0.0; count];
        for k in (0..count).rev() {
            let later: f64 = (k + 1..count).map(|j| self.factor[(self.members[j], k)] * coefficients[j]).sum();
            coefficients[k] = (self.factor[(column, k)] - later) / self.factor[(self.members[k], k)];
        }
        let involved = self.members.iter().zip(&coefficients).filter(|(_, weight)| weight.abs() > INVOLVED);
        let plain = coefficients.iter().all(|weight| weight.abs() < LARGEST_COEFFICIENT);
        plain.then(|| involved.map(|(&member, _)| member).collect())
    }
}
