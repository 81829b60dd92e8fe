"""Seeded scripts of how a Windows program starts and ends.

A script is steps, `word`, `word:argument` or `word{steps}`, with spaces between. Every script can be played, since
module.c skips a step that makes no sense where it stands. The modules are the host h and the DLLs a to d. a and c
import the loader, while h, b and d open it. c imports a, and d imports b.

    At the top     link:a, link:b or link:cd (the host's imports), attach:M{}, detach:M{}, main{}, returns{STATUS}
    Level Zero     init, call, make, destroy (the module's context), release (frees the loader), drop (and keeps the
                   pointers)
    Modules        open:M, close:M, in:M{} (calls M), need (crashes if this module has been detached), dangle:M (calls M
                   if it has been unloaded)
    Branches       atexit{}, thread{}, spawn{}
    A worker       worker, join; and four waits for it: ping, poll, lock, condition
    Exits          exit:STATUS, ExitProcess:STATUS, terminate:STATUS, ExitThread:STATUS
    Deaths         segv, abort, fastfail, throw, overflow, hang, spin
    Harmless       print, probe (a fault that Windows catches), vector and filter (one that the program mends)
    Never drawn    sleep:MILLISECONDS, reporter (a filter that ends the process with 0), opencl (calls another runtime),
                   section (a fifth wait for the worker), run{} (a spawn, even at exit), and of awaiting.c
                   open:e, open:f, in:f{} and link:f
"""

import random

from linux_generator import one_of

LIBRARIES = "abcd"
_BODIES = ("atexit", "thread", "spawn")


class _Writer:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.libraries = chance.sample(LIBRARIES, chance.randint(1, 4))
        # Each program has its own taste, so that rare steps meet.
        rare = dict(release=3, drop=2, thread=4, spawn=2, close=8, probe=1, vector=1, filter=1, worker=6, join=3)
        self.weights = dict(init=6, call=5, make=4, destroy=5, atexit=6, enter=10, open=5, print=3)
        self.weights |= {word: weight for word, weight in rare.items() if chance.random() < 0.5}
        self.daring = chance.choice([0.1, 0.4, 1])
        self.deaths = chance.choice([0, 0, 0, 0.25])
        self.waits = chance.choice([0, 0.3]) if "worker" in self.weights else 0

    def ending(self):
        way = one_of(self.chance, dict(exit=6, ExitProcess=3, terminate=1, ExitThread=2))
        return f"{way}:{self.chance.choice([0, 0, 0, 0, 0, 7])}"

    def steps(self, most, depth, late=False, may_die=True):
        chance = self.chance
        steps = [self.step(depth, late, may_die) for _ in range(chance.randint(1, most))]
        if late and chance.random() < self.waits:
            steps.append(chance.choice(["ping", "poll", "lock", "condition", "join"]))
        if may_die and chance.random() < self.deaths * (1 if late else 0.05):
            crashes = {f"dangle:{chance.choice(self.libraries)}": 12, "segv": 6, "abort": 3, "fastfail": 3, "throw": 2}
            steps.append(one_of(chance, crashes | (dict(overflow=1, hang=1, spin=1) if late else {})))
        elif depth and not late and chance.random() < 0.06:
            steps.append(self.ending())
        return " ".join(filter(None, steps))

    def step(self, depth, late, may_die):
        chance = self.chance
        word, library = one_of(chance, self.weights), chance.choice(self.libraries)
        if late and word in ("init", "call", "make", "destroy", "release", "drop") and chance.random() > self.daring:
            return "print"
        if word in ("open", "close"):
            return f"{word}:{library}" if may_die or word == "open" else ""
        if word in ("release", "drop") and chance.random() < 0.5:
            return f"init {'make ' * chance.randint(0, 1)}{word}"
        if word == "make":
            return "make" if late else "init make"
        if word not in ("enter", *_BODIES):
            return word
        if depth == 3:
            return ""
        if word == "enter":
            first = "need " * (late and chance.random() < 2 * self.deaths) + "worker " * (not late and self.waits > 0)
            body = self.steps(4, depth + 1, late, may_die)
            return f"{f'open:{library} ' * (not late)}in:{library}{{{first}{body}}}"
        if word == "spawn":
            return f"spawn{{{self.steps(4, depth + 1, may_die=may_die)}}}"
        return f"{word}{{{self.steps(3, depth + 1, late or word == 'atexit', may_die or word == 'atexit')}}}"

    def script(self):
        chance = self.chance
        parts = [chance.choice(["", "", "", "link:a", "link:b", "link:cd"])]
        for module in self.libraries:
            if chance.random() < 0.5:
                parts.append(f"attach:{module}{{{self.steps(3, 1, may_die=False)}}}")
            if chance.random() < 0.7:
                parts.append(f"detach:{module}{{{self.steps(3, 1, late=True)}}}")
        main = [self.steps(4, 0), "init" * (chance.random() < 0.7), self.steps(4, 0)]
        main.append(self.ending() * (chance.random() < 0.4))
        parts += [f"main{{{' '.join(filter(None, main))}}}", "returns{7}" * (chance.random() < 0.1)]
        return " ".join(filter(None, parts))


def script_for(seed):
    return _Writer(seed).script()
