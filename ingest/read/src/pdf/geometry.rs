//! Places on a page, and the matrices that move them.

pub(super) type Matrix = [f32; 6];

pub(super) const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

/// `first`, and then `second`.
pub(super) fn chain(first: Matrix, second: Matrix) -> Matrix {
    let row = |x: f32, y: f32| [x * second[0] + y * second[2], x * second[1] + y * second[3]];
    let (across, up, origin) = (row(first[0], first[1]), row(first[2], first[3]), row(first[4], first[5]));
    [across[0], across[1], up[0], up[1], origin[0] + second[4], origin[1] + second[5]]
}

pub(super) fn shift(x: f32, y: f32) -> Matrix {
    [1.0, 0.0, 0.0, 1.0, x, y]
}

/// Left, bottom, right and top.
pub(super) type Bounds = [f32; 4];

pub(super) const NOWHERE: Bounds = [f32::MAX, f32::MAX, f32::MIN, f32::MIN];

/// `bounds`, grown to hold each pair of `coordinates`.
pub(super) fn including(mut bounds: Bounds, coordinates: &[f32], to_page: Matrix) -> Bounds {
    for &[x, y] in coordinates.as_chunks().0 {
        let [.., x, y] = chain(shift(x, y), to_page);
        bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
    }
    bounds
}

pub(super) fn corners([left, bottom, right, top]: Bounds) -> [f32; 8] {
    [left, bottom, right, bottom, right, top, left, top]
}

/// The degrees from upright of text that runs this way. A slight tilt, as of a scan, counts for none.
pub(super) fn turn_of(run_x: f32, run_y: f32) -> u16 {
    let degrees = run_y.atan2(run_x).to_degrees().rem_euclid(360.0);
    let square = (degrees / 90.0).round() * 90.0;
    (if (degrees - square).abs() < 12.0 { square } else { degrees.round() }) as u16 % 360
}

/// A point as it lies from the left and the top, once the page is turned so that text of this `turn` is upright.
pub(super) fn turned([across, up]: [f32; 2], turn: u16, [width, height]: [f32; 2]) -> [f32; 2] {
    match turn {
        0 => [across, height - up],
        90 => [up, across],
        180 => [width - across, up],
        270 => [height - up, width - across],
        _ => {
            let (sin, cos) = f32::from(turn).to_radians().sin_cos();
            [across * cos + up * sin, across * sin - up * cos]
        }
    }
}

/// The part that both have.
pub(super) fn shared(one: Bounds, other: Bounds) -> Bounds {
    [one[0].max(other[0]), one[1].max(other[1]), one[2].min(other[2]), one[3].min(other[3])]
}

pub(super) fn meet(one: Bounds, other: Bounds) -> bool {
    one[0] <= other[2] && other[0] <= one[2] && one[1] <= other[3] && other[1] <= one[3]
}

pub(super) fn holds(outer: Bounds, inner: Bounds) -> bool {
    outer[0] <= inner[0] && outer[1] <= inner[1] && inner[2] <= outer[2] && inner[3] <= outer[3]
}

/// The ends of a straight line.
pub(super) type Segment = [[f32; 2]; 2];

pub(super) fn length([[x, y], [other_x, other_y]]: &Segment) -> f32 {
    (x - other_x).hypot(y - other_y)
}
