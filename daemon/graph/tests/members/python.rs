//! Tests finding the uses of members in Python.

use nexus_graph::members::{Member, Members};

use super::check_uses;

const CART: &str = "
--- shop/__init__.py
--- shop/cart.py
class Cart:
    def add(self, item):  # target
        return self
class Tally:
    def add(self, item): ...
";

#[track_caller]
fn check_with_cart(source: &str) {
    check_uses(&format!("{CART}--- use.py\nfrom typing import *\nfrom shop.cart import Cart, Tally{source}"));
}

#[test]
fn annotations_and_initialisers_give_a_receiver_its_type() {
    check_with_cart(
        "
import shop.cart
def use(a: Cart, b: 'Optional[Cart]', c: Cart | None, d: Tally, e, f: set[str], g: type[Cart]):
    a.add(1)  # bound
    b.add(1)  # bound
    c.add(1)  # bound
    d.add(1)
    e.add(1)  # possible
    f.add(1)
    g().add(1)  # bound
    shop.cart.Cart().add(1)  # bound
    Cart.add(a, 1)  # bound
    getattr(a, 'add', None)  # possible
",
    );
}

#[test]
fn containers_hand_their_elements_on() {
    check_with_cart(
        "
def use(carts: list[Cart], named: dict[str, Cart], both: tuple[Tally, Cart]):
    carts[0].add(1)  # bound
    for name, cart in named.items():
        cart.add(1)  # bound
    [it.add(1) for _, it in enumerate(carts)]  # bound
    sorted(carts, key=lambda it: it.add(1))  # bound
    tally, last = both
    tally.add(1)
    last.add(1)  # bound
    both[0].add(1)
",
    );
}

#[test]
fn a_local_has_what_was_assigned_or_tested_on_the_way() {
    check_with_cart(
        "
def use(thing, flag):
    value = Tally()
    value.add(1)
    if flag:
        value = Cart()
    value.add(1)  # bound
    if isinstance(thing.inner, Cart):
        thing.inner.add(1)  # bound
    thing.inner.add(1)  # possible
    match flag:
        case Cart() as cart:
            cart.add(1)  # bound
    if not isinstance(thing, Tally):
        return
    thing.add(1)
def closure():
    def inner():
        later.add(1)  # bound
    later = Cart()
",
    );
}

#[test]
fn fields_properties_and_results_are_followed() {
    check_with_cart(
        "
from contextlib import contextmanager
import pytest
T = TypeVar('T')
class Box(Generic[T]):
    def __init__(self, value: T):
        self.value = value
class Shop:
    def use(self):
        self.cart.add(1)  # bound
        self.current.add(1)  # bound
        with self.opened() as cart:
            cart.add(1)  # bound
        Box(Cart()).value.add(1)  # bound
        Box(Tally()).value.add(1)
    async def later(self):
        (await self.load()).add(1)  # bound
    def __init__(self):
        self.cart = Cart()
    @property
    def current(self):
        return self.cart
    @contextmanager
    def opened(self):
        yield self.cart
    async def load(self) -> Cart: ...
class Base:
    def __init__(self):
        self.cart = None
class Filled(Base):
    def fill(self):
        self.cart = Cart()
        self.cart.add(1)  # bound
@pytest.fixture
def full():
    yield Cart()
def test_it(full):
    full.add(1)  # bound
",
    );
}

#[test]
fn a_call_through_a_base_is_dispatched() {
    check_uses(
        "
--- shapes.py
from abc import ABC, abstractmethod
class Shape(ABC):
    @abstractmethod
    def area(self): ...
class Square(Shape):
    def area(self): ...  # target
class Tile(Square):
    def area(self):  # implements
        return super().area()  # bound
class Circle(Shape):
    def area(self): ...
def use(shape: Shape, circle: Circle):
    shape.area()  # dispatched
    circle.area()
    Shape.area(shape)
",
    );
}

#[test]
fn calling_a_class_uses_its_constructor() {
    check_uses(
        "
--- cart.py
class Cart:
    def __init__(self, owner): ...  # target
class Gift(Cart): ...
--- use.py
from cart import Cart
Cart('me')  # bound
",
    );
}

#[test]
fn a_descriptor_and_a_class_that_has_the_shape_of_a_factory_give_their_values() {
    check_with_cart(
        "
T = TypeVar('T')
class Late(Generic[T]):
    def __get__(self, instance, owner) -> T: ...
class Maker(Protocol[T]):
    def make(cls) -> T: ...
def build(maker: Maker[T]) -> T: ...
class Shop:
    cart: Late[Cart] = Late()
    @classmethod
    def make(cls) -> Self: ...
build(Shop).cart.add(1)  # bound
",
    );
}

#[test]
fn a_collection_that_starts_empty_holds_what_is_put_into_it() {
    check_with_cart(
        "
class Shop:
    def __init__(self):
        self.carts = {}
    def use(self, name):
        self.carts[name].add(1)  # bound
        kept = []
        if name:
            kept.append(Cart())
        kept[0].add(1)  # bound
    def open(self, name):
        self.carts[name] = Cart()
",
    );
}

#[test]
fn a_test_is_given_the_nearest_fixture_of_a_name() {
    check_with_cart(
        "
--- conftest.py
import pytest
from shop.cart import Cart, Tally
@pytest.fixture
def full():
    return Cart()
@pytest.fixture
def near():
    return Cart()
--- tests/conftest.py
import pytest
from shop.cart import Tally
@pytest.fixture
def near():
    yield Tally()
--- tests/test_cart.py
import pytest
def test_it(full, near):
    full.add(1)  # bound
    near.add(1)
@pytest.mark.parametrize('full', [])
def test_each(full):
    full.add(1)  # possible
",
    );
}

#[test]
fn a_subclass_that_assigns_a_field_fills_that_of_its_base() {
    check_uses(
        "
--- cart.py
class Cart:
    size: int  # target
class Gift(Cart):
    def __init__(self):
        self.size = 1  # bound
def use(gift: Gift):
    return gift.size  # bound
",
    );
}

#[test]
fn a_parameter_without_a_type_holds_what_its_callers_pass() {
    check_with_cart(
        "
def fill(cart, other=None):
    cart.add(1)  # bound
    other.add(1)  # bound
def forward(cart):
    fill(cart, other=cart)
    forward(cart)
class Shop:
    def __init__(self, cart):
        self.cart = cart
    @classmethod
    def around(cls, cart):
        return cls(cart)
    def sell(self):
        self.cart.add(1)  # bound
def visit(shop):
    shop.cart.add(1)  # bound
def never_called(cart):
    cart.add(1)  # possible
forward(Cart())
visit(Shop.around(Cart()))
",
    );
}

#[test]
fn callers_that_pass_another_type_rule_nothing_out() {
    check_with_cart(
        "
def count(tally):
    tally.add(1)  # possible
count(Tally())
",
    );
}

#[test]
fn a_result_depends_on_the_arguments_of_its_own_call() {
    check_with_cart(
        "
def build(kind, *options):
    return kind(*options)
def same(value):
    return value
build(Cart).add(1)  # bound
build(Tally).add(1)
same(build(Cart)).add(1)  # bound
same(Tally()).add(1)
same(*unseen).add(1)  # bound
",
    );
}

#[test]
fn an_override_takes_what_the_method_of_its_base_takes() {
    check_with_cart(
        "
class Till:
    def ring(self, cart: Cart): ...
    def weigh(self, cart): ...
class Fast(Till):
    def ring(self, basket):
        basket.add(1)  # bound
    def weigh(self, basket):
        basket.add(1)  # bound
Till().weigh(Cart())
",
    );
}

#[test]
fn a_method_that_no_call_is_bound_to_takes_the_calls_that_may_be_its_own() {
    check_with_cart(
        "
class Plugin:
    def on_checkout(self, cart):
        cart.add(1)  # bound
    def on_refund(self, tally):
        tally.add(1)  # possible
    def pop(self, thing):
        thing.add(1)  # possible
def run(plugin):
    plugin.on_checkout(Cart())
    plugin.on_refund(Cart())
    plugin.pop(Cart())
Plugin().on_refund(Tally())
",
    );
}

#[test]
fn a_standard_value_that_holds_nothing_is_nobodys() {
    check_with_cart(
        "
from pathlib import Path
from elsewhere import Path as Route
def use(name):
    (Path(name) / name).add(1)
    with open(name) as file:
        file.add(1)
    Route(name).add(1)  # possible
",
    );
}

#[test]
fn a_standard_base_gives_no_shape_that_it_lacks() {
    check_uses(
        "
--- cart.py
import unittest
from typing import Protocol
class Sized(Protocol):
    def total(self): ...
    def clear(self): ...
class Heavy(Protocol):
    def total(self): ...
    def weight(self): ...
class Cart(dict, Exception, unittest.TestCase):
    def total(self): ...  # target
def use(sized: Sized, heavy: Heavy):
    sized.total()  # possible
    heavy.total()
",
    );
}

#[test]
fn an_answer_does_not_depend_on_the_questions_before_it() {
    let graph = super::project::build(
        "
--- ring.py
class Left:
    def turn(self): ...
    def spin(self): ...
class Right:
    def turn(self): ...
    def spin(self): ...
def one(flag):
    return Left() if flag else other(flag)
def other(flag):
    return Right() if flag else one(flag)
one(1).turn()
other(1).spin()
",
    );
    let file = graph.find("ring.py").expect("the file is in the graph");
    let member = |line| Member { file, symbol: graph[file].facts().model.member_at(line).expect("it is a member") };
    for (first, second) in [(2, 3), (3, 2), (5, 6), (6, 5)] {
        let (members, alone) = (Members::new(&graph), Members::new(&graph).uses(member(second)));
        members.uses(member(first));
        assert_eq!(alone.len(), 1);
        assert_eq!(members.uses(member(second)), alone);
    }
}

#[test]
fn a_base_from_another_package_may_have_more_than_its_standard_namesake() {
    check_uses(
        "
--- cart.py
from typing import Protocol
from marshmallow.fields import List
class Heavy(Protocol):
    def total(self): ...
    def weight(self): ...
class Cart(List):
    def total(self): ...  # target
def use(heavy: Heavy):
    heavy.total()  # possible
",
    );
}
