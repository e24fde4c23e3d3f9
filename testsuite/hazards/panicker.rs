// Panics through a function that has a return probe, in five of ten calls.
#[no_mangle]
#[inline(never)]
pub fn probed_leaf(n: i64) -> i64 {
    assert!(n % 2 == 0);
    n
}

#[no_mangle]
#[inline(never)]
pub fn probed_catcher(n: i64) -> i64 {
    std::panic::catch_unwind(|| probed_leaf(n) + 100).unwrap_or(-1)
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    println!("sum {}", (0..10).map(probed_catcher).sum::<i64>());
}
