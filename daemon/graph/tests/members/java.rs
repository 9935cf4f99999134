//! Tests finding the uses of members in Java.

use super::check_uses;

const CART: &str = "
--- shop/Cart.java
package shop;
public class Cart {
    public Cart add(String item) { return this; } // target
    public Cart add(int count) { return this; }
    public Cart add(String item, int count) { return this; }
    public static class Tally { public void add(String item) {} }
}
";

#[track_caller]
fn check_with_cart(source: &str) {
    check_uses(&format!("{CART}--- app/Use.java\npackage app;\nimport java.util.*;\nimport shop.Cart;{source}"));
}

#[test]
fn the_arguments_choose_among_overloads() {
    check_with_cart(
        r#"
class Use {
    void use(Cart cart, Cart.Tally tally, List<String> names, String name) {
        cart.add("a"); // bound
        cart.add(1);
        cart.add("a", 1);
        new shop.Cart().add(1).add(name); // bound
        tally.add("a");
        names.add("a");
    }
}
"#,
    );
}

#[test]
fn a_number_is_widened_before_it_is_boxed() {
    check_uses(
        r#"
--- Log.java
class Log {
    void put(long value) {} // target
    void put(double value) {}
    void put(Number value) {}
    void put(String value) {}
    void use(short small, Long boxed) {
        put(1); // bound
        put(small * 2L); // bound
        put(small * 2.0);
        put(boxed);
        put("a" + small);
    }
}
"#,
    );
}

#[test]
fn containers_and_lambdas_hand_their_elements_on() {
    check_with_cart(
        r#"
class Use {
    Map<String, List<Cart>> carts;
    Cart[] spare;
    void use(Object thing) {
        carts.get("a").get(0).add("a"); // bound
        for (var entry : carts.entrySet())
            entry.getValue().forEach(cart -> cart.add("a")); // bound
        Optional.of(this).map(Use::first).get().add("a"); // bound
        spare[0].add("a"); // bound
        Arrays.stream(spare).collect(java.util.stream.Collectors.toList()).get(0).add("a"); // bound
        Arrays.sort(spare, Comparator.comparing(cart -> cart.add("a"))); // possible
        if (thing instanceof Cart cart) cart.add("a"); // bound
    }
    Cart first() { return null; }
}
"#,
    );
}

#[test]
fn a_bare_name_is_looked_for_in_each_class_around_it() {
    check_with_cart(
        r#"
class Use extends Cart {
    class Inner extends outside.Base {
        void use() {
            add("a"); // bound
            new Tally() { void use() { add("a"); } };
        }
    }
}
"#,
    );
}

#[test]
fn a_call_through_an_interface_is_dispatched() {
    check_uses(
        "
--- Shape.java
interface Shape<T> { T scale(T by); }
--- Square.java
class Square implements Shape<Square> {
    public Square scale(Square by) { return by; } // target
}
--- Use.java
class Use {
    <S extends Shape<S>> void use(S shape) {
        shape.scale(shape); // dispatched
        new Square() {
            public Square scale(Square by) { // implements
                return super.scale(by); // bound
            }
        };
    }
}
",
    );
}

#[test]
fn a_field_is_not_the_method_of_the_same_name() {
    check_uses(
        "
--- Cart.java
class Cart {
    int size; // target
    int size() {
        return size; // bound
    }
    int twice(Cart other, int size) {
        return size() + size;
    }
}
",
    );
}

#[test]
fn a_static_import_names_the_member() {
    check_uses(
        "
--- shop/Carts.java
package shop;
public class Carts {
    public static void clear() {} // target
}
--- app/One.java
package app;
import static shop.Carts.clear; // bound
class One { void use() { clear(); } } // bound
--- app/All.java
package app;
import static shop.Carts.*;
class All { void use() { clear(); } } // bound
",
    );
}

#[test]
fn records_enums_and_lombok_have_members_that_they_do_not_spell() {
    check_with_cart(
        r#"
record Order(Cart cart) {}
enum Kind { ONE; Cart cart; }
@lombok.Data @lombok.Builder class Visit { private Cart cart; }
class Use {
    void use(Order order) {
        order.cart().add("a"); // bound
        Kind.values()[0].cart.add("a"); // bound
        Visit.builder().cart(null).build().getCart().add("a"); // bound
    }
}
"#,
    );
}

#[test]
fn a_constructor_is_used_by_new_and_by_other_constructors() {
    check_uses(
        r#"
--- Cart.java
class Cart {
    Cart(String owner) {} // target
    Cart() { this("me"); } // bound
}
--- Gift.java
class Gift extends Cart {
    Gift() { super("you"); } // bound
    Cart one = new Cart("me"); // bound
    Cart other = new Cart();
}
"#,
    );
}

#[test]
fn a_static_method_hides_an_inherited_one_with_the_same_parameters() {
    check_uses(
        "
--- Assert.java
class Assert { static void check(boolean value) {} }
--- TestCase.java
class TestCase extends Assert {
    static void check(boolean value) { Assert.check(value); } // target
}
--- CartTest.java
class CartTest extends TestCase { void run() { check(true); } } // bound
",
    );
}

#[test]
fn a_nested_type_is_found_through_a_star_import_of_its_owner() {
    check_uses(
        "
--- a/Samples.java
package a;
public class Samples {
    public static class Cart {
        public static int size; // target
    }
}
--- b/Till.java
package b;
import a.Samples.*;
class Till { int count() { return Cart.size; } } // bound
",
    );
}
