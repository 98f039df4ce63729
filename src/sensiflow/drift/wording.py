"""Figures as the sentences of a verdict give them."""


def percent(part: float) -> str:
    return f"{part:.0%}" if part >= 0.0095 or part < 0.0005 else f"{part:.1%}"


def times(factor: float) -> str:
    return f"{rounded(factor)} times" if factor > 0.1 else f"1/{rounded(1 / factor)}"


def rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.12g}"


def figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.3g}"
