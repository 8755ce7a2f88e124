"""Counterbalanced orders."""


def balanced_orders(count: int) -> list[list[int]]:
    """Williams's design: each item takes each place, and follows each other, equally often."""
    first = [(step + 1) // 2 if step % 2 else (count - step // 2) % count for step in range(count)]
    orders = [[(item + shift) % count for item in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders
