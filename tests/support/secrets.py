"""Secrets that look real and are made at run time, so that none is ever committed."""

import random
import string
import textwrap


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def github_token(seed=0):
    return "gh" + "p_" + noise(36, seed=seed)


def private_key(seed=0):
    label = "RSA PRIVATE" + " KEY"
    return "\n".join(
        [f"-----BEGIN {label}-----", *textwrap.wrap(noise(600, seed=seed), 64), f"-----END {label}-----"]
    )
