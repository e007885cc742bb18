//! The cheapest fractions of some columns that cover a demand: the revised simplex method, for up to
//! a hundred rows. Columns may be offered at any time, which is what generating them takes.

const EPSILON: f64 = 1e-9;

pub(super) struct Simplex {
    /// Of the basis, row by row.
    inverse: Vec<Vec<f64>>,
    basis: Vec<Basic>,
}

struct Basic {
    /// `None` for a row's surplus.
    column: Option<usize>,
    cost: f64,
    amount: f64,
}

impl Simplex {
    /// Column `i` covers only row `i`. Each is given as its cost, what it covers, and the row's demand.
    pub(super) fn new(singles: &[(f64, f64, f64)]) -> Self {
        let mut inverse = vec![vec![0.0; singles.len()]; singles.len()];
        let basis = singles.iter().enumerate().map(|(row, (cost, covers, demand))| {
            inverse[row][row] = 1.0 / covers;
            Basic { column: Some(row), cost: *cost, amount: demand / covers }
        });
        Self { basis: basis.collect(), inverse }
    }

    /// What one more of each row would cost.
    pub(super) fn duals(&self) -> Vec<f64> {
        let mut duals = vec![0.0; self.basis.len()];
        for (basic, row) in self.basis.iter().zip(&self.inverse) {
            duals.iter_mut().zip(row).for_each(|(dual, entry)| *dual += basic.cost * entry);
        }
        duals
    }

    /// Brings a column into the basis. False if nothing can leave for it.
    pub(super) fn enter(&mut self, column: Option<usize>, cost: f64, covers: &[(usize, f64)]) -> bool {
        let product = |row: &Vec<f64>| covers.iter().map(|(at, amount)| row[*at] * amount).sum();
        let direction: Vec<f64> = self.inverse.iter().map(product).collect();
        // Of equal ratios the largest pivot wins, which keeps the inverse accurate.
        let ratio = |row: &usize| (self.basis[*row].amount + EPSILON) / direction[*row];
        let rows = (0..direction.len()).filter(|row| direction[*row] > 1e-7);
        let Some(leaving) = rows.min_by(|a, b| ratio(a).total_cmp(&ratio(b))) else { return false };
        let amount = self.basis[leaving].amount / direction[leaving];
        let pivot: Vec<f64> = self.inverse[leaving].iter().map(|entry| entry / direction[leaving]).collect();
        for ((row, basic), step) in self.inverse.iter_mut().zip(&mut self.basis).zip(&direction) {
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= step * pivot);
            basic.amount = (basic.amount - step * amount).max(0.0);
        }
        self.inverse[leaving] = pivot;
        self.basis[leaving] = Basic { column, cost, amount };
        true
    }

    /// The columns in use, each with its amount.
    pub(super) fn solution(&self) -> impl Iterator<Item = (usize, f64)> {
        self.basis
            .iter()
            .filter(|basic| basic.amount > 1e-6)
            .filter_map(|basic| Some((basic.column?, basic.amount)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_covers_two_rows_replaces_two_that_cover_one() {
        let mut simplex = Simplex::new(&[(1.0, 2.0, 4.0), (1.0, 1.0, 3.0)]);
        assert_eq!(simplex.duals(), [0.5, 1.0]);
        assert!(simplex.enter(Some(2), 1.0, &[(0, 1.0), (1, 1.0)]));
        assert_eq!(simplex.solution().collect::<Vec<_>>(), [(0, 0.5), (2, 3.0)]);
    }
}
