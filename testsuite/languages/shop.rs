// Passes values of many types to functions that do nothing with them.
#![allow(dead_code)]

enum Size {
    Small,
    Large,
}

enum Order {
    Nothing,
    Cups(i32, Size),
    Cake { name: String, grams: f32 },
}

mod store {
    #[inline(never)]
    pub fn insert<T>(key: T) -> T {
        key
    }
}

fn sell(_item: &str, _counts: &[i32], _owned: String, _prices: Vec<f64>) {}

fn take(_order: &Order, _tip: Option<i8>, _note: Result<&str, ()>) {}

fn main() {
    store::insert(1u8);
    sell(&"teapot"[..3], &[4, -5], "jam".to_string(), vec![0.1, -2.5]);
    take(&Order::Nothing, None, Ok("hot"));
    take(&Order::Cups(-2, Size::Large), Some(-1), Err(()));
    take(&Order::Cake { name: "plum".into(), grams: 0.3 }, Some(0), Ok(""));
}
