"""Diffs for tests."""

SMALL = """\
diff --git a/shop/cart.py b/shop/cart.py
index 1a2b3c4..5d6e7f8 100644
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -10,3 +10,4 @@ def total(items):
     prices = [item.price for item in items]
-    return sum(prices)
+    average = sum(prices) / len(prices)
+    return average
 \n"""
BINARY = """\
diff --git a/logo.png b/logo.png
index 1a2b3c4..5d6e7f8 100644
Binary files a/logo.png and b/logo.png differ
"""


def new_file(name, lines):
    head = f"diff --git a/{name} b/{name}\nnew file mode 100644\nindex 0000000..5d6e7f8\n"
    head += f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,{len(lines)} @@\n"
    return head + "".join(f"+{line}\n" for line in lines)


def large(size=200_000):
    """Many small files and one long one, in which every added line is different."""
    lengths = [size // 100, *[size // 2000] * 20]
    return "".join(
        new_file(
            f"src/m{f}.py",
            [f"value_{f}_{n} = compute({n}, '总计')  # step {n}." for n in range(count)],
        )
        for f, count in enumerate(lengths)
    )


def values_for(name):
    """What a bundled scenario must be given before it can run."""
    return {"vars.diff": SMALL} if name.startswith("code-review") else {}
