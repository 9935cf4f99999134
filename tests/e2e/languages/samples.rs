//! The same small shop in each language that is analysed in full.

type Edit = (&'static str, &'static str);

pub struct Sample {
    pub project: &'static str,
    pub manifest: &'static str,
    /// Declares `symbol`, whose body holds the number 100, and something else that only a bystander uses.
    pub file: &'static str,
    pub symbol: &'static str,
    /// What the edits below change: the symbol, or its method.
    pub changed: &'static str,
    pub user: &'static str,
    pub reformatted: Edit,
    pub signature: Edit,
    /// An edit that adds an import, and an expression that uses it.
    pub import: (&'static str, &'static str, &'static str),
    pub command: &'static str,
}

pub const SAMPLES: [Sample; 4] = [
    Sample {
        project: "
--- pyproject.toml
--- shop/__init__.py
--- shop/money.py
def total(price):
    return price * 100 + len('x')
def tax(): pass
--- shop/cart.py
from .money import total
def due(): return total(1)
--- shop/bystander.py
from . import money
def rate(): return money.tax()
--- tests/test_cart.py
from shop.cart import due
def test_due(): due()
",
        manifest: "pyproject.toml",
        file: "shop/money.py",
        symbol: "total",
        changed: "total",
        user: "shop/cart.py",
        reformatted: (
            "(price):\n    return price * 100 + len('x')",
            "(\n  price,\n):\n  'In cents.'\n  return (price * 100) + len(\"x\")  # exact",
        ),
        signature: ("(price)", "(price, count)"),
        import: ("def total", "import math\ndef total", "math.pi"),
        command: "python3 -m pytest tests/test_cart.py",
    },
    Sample {
        project: "
--- go.mod
module example.com/shop
--- money/money.go
package money
func Total(price int) int { return price * 100 }
func Tax() {}
--- cart/cart.go
package cart
import \"example.com/shop/money\"
func Due() int { return money.Total(1) }
--- cart/bystander.go
package cart
import \"example.com/shop/money\"
func Rate() { money.Tax() }
--- cart/cart_test.go
package cart
import \"testing\"
func TestDue(t *testing.T) { Due() }
",
        manifest: "go.mod",
        file: "money/money.go",
        symbol: "Total",
        changed: "Total",
        user: "cart/cart.go",
        reformatted: (
            "(price int) int { return price * 100 }",
            "(\n\tprice int,\n) int {\n\t// In cents.\n\treturn price*100\n}",
        ),
        signature: ("price int", "price, count int"),
        import: ("func Total", "import \"math\"\nfunc Total", "math.MaxInt8"),
        command: "go test ./cart",
    },
    Sample {
        project: "
--- Cargo.toml
package = { name = 'shop', edition = '2021' }
--- src/lib.rs
pub mod bystander;
pub mod cart;
mod money;
--- src/money.rs
pub fn total(price: u32) -> u32 { price * 100 }
pub fn tax() {}
--- src/cart.rs
use crate::money::total;
pub fn due() -> u32 { total(1) }
#[cfg(test)]
mod tests { #[test] fn is_due() { super::due(); } }
--- src/bystander.rs
use crate::money;
pub fn rate() { money::tax() }
",
        manifest: "Cargo.toml",
        file: "src/money.rs",
        symbol: "total",
        changed: "total",
        user: "src/cart.rs",
        reformatted: (
            "pub fn total(price: u32) -> u32 { price",
            "/// In cents.\npub fn total(\n    price: u32,\n) -> u32 {\n    price",
        ),
        signature: ("price: u32", "price: u32, count: u32"),
        import: ("pub fn total", "use std::{cmp::max, io::Write};\npub fn total", "max(1, 2)"),
        command: "cargo test --lib -- cart::",
    },
    Sample {
        project: "
--- pom.xml
<project/>
--- src/main/java/money/Money.java
package money;
public class Money { public static int total(int price) { return price * 100; } }
class Tax {}
--- src/main/java/cart/Cart.java
package cart;
import money.Money;
class Cart { int due() { return Money.total(1); } }
--- src/main/java/money/Bystander.java
package money;
class Bystander { Tax tax; }
--- src/test/java/cart/CartTest.java
package cart;
class CartTest { @Test void isDue() { new Cart().due(); } }
",
        manifest: "pom.xml",
        file: "src/main/java/money/Money.java",
        symbol: "Money",
        changed: "Money.total",
        user: "src/main/java/cart/Cart.java",
        reformatted: ("{ public static", "{\n  /** In cents. */\n  public static"),
        signature: ("int price", "int price, int count"),
        import: ("public class", "import java.util.*;\npublic class", "List.of().size()"),
        command: "mvn test -Dtest=cart.CartTest",
    },
];
