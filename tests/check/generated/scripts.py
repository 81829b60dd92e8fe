"""Seeded scripts of how a program starts and ends, and their shrinking.

A script is steps, `word`, `word:argument` or `word{steps}`, with spaces between. Every script can be played, since
module.cpp skips a step that makes no sense where it stands. The modules are the host h and the libraries a to d. a and
c link the loader, while h, b and d open it. c links a, and d links b.

    At the top       link:M (in this order; M may be "loader"), constructor:M{}, destructor:M{}, main{}, returns{STATUS}
    Level Zero       init, call, make, destroy (the module's context), defer (its destroy is itself an exit handler),
                     stick (a thread enters a call for good), release (closes the loader), drop (and keeps the pointers)
    Modules          open:M, global:M, close:M, in:M{} (calls M), need (crashes if this module has been finalised)
    Handlers         atexit{} (or a static object), on_exit{}, local{} (a thread_local), at_quick_exit{}
    Branches         thread{}, idle, signal{}, fork{}, spawn{}
    Exits            exit:STATUS, error:STATUS, quick_exit:STATUS, _exit:STATUS, pthread_exit
    Deaths           segv, abort, throw, overflow, hang
    Harmless         print, catch
"""

import random
import re

LIBRARIES = "abcd"


def one_of(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


class _Writer:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.libraries = chance.sample(LIBRARIES, chance.randint(1, 4))
        # Each program has its own taste, so that rare steps meet.
        rare = dict(defer=2, release=3, drop=2, on_exit=2, local=3, at_quick_exit=1, thread=4, idle=1, signal=1)
        rare |= dict(fork=4, spawn=1, catch=1, close=6)
        self.weights = dict(init=6, call=6, make=5, destroy=6, atexit=8, enter=8, open=4, print=3)
        self.weights |= {word: weight for word, weight in rare.items() if chance.random() < 0.5}
        self.weights |= {"stick": 3} if chance.random() < 0.03 else {}
        self.daring = chance.choice([0.1, 0.4, 1])
        self.deaths = chance.choice([0, 0, 0, 0.25])

    def death(self):
        return one_of(self.chance, dict(segv=8, abort=4, throw=3, overflow=1, hang=2))

    def ending(self):
        status = self.chance.choice([0, 0, 0, 0, 0, 7])
        ways = {f"exit:{status}": 12, "error:3": 1, f"quick_exit:{status}": 2, f"_exit:{status}": 2, "pthread_exit": 3}
        return one_of(self.chance, ways)

    def steps(self, most, depth, late=False):
        steps = [self.step(depth, late) for _ in range(self.chance.randint(1, most))]
        if self.chance.random() < self.deaths * (1 if late else 0.05):
            steps.append(self.death())
        elif depth and not late and self.chance.random() < 0.06:
            steps.append(self.ending())
        return " ".join(filter(None, steps))

    def step(self, depth, late):
        chance = self.chance
        word, library = one_of(chance, self.weights), chance.choice(self.libraries)
        if late and word in ("init", "call", "make", "destroy", "release", "drop") and chance.random() > self.daring:
            return "print"
        if word in ("open", "close"):
            return f"{'global' if word == 'open' and chance.random() < 0.3 else word}:{library}"
        if word in ("release", "drop") and chance.random() < 0.5:
            return f"init {'make ' * chance.randint(0, 1)}{word}"
        if word == "make":
            return "make" if late else "init make"
        if word not in ("enter", "atexit", "on_exit", "local", "at_quick_exit", "thread", "signal", "fork", "spawn"):
            return word
        if depth == 3:
            return ""
        if word == "enter":
            need = "need " * (late and chance.random() < 2 * self.deaths)
            return f"{f'open:{library} ' * (not late)}in:{library}{{{need}{self.steps(4, depth + 1, late)}}}"
        is_handler = word not in ("thread", "signal", "fork", "spawn")
        return f"{word}{{{self.steps(3, depth + 1, late or is_handler)}}}"

    def script(self):
        chance = self.chance
        linked = [each for each in (*self.libraries, "loader") if chance.random() < 0.4]
        parts = [f"link:{each}" for each in chance.sample(linked, len(linked))]
        for module in ("h", *self.libraries):
            if chance.random() < 0.5:
                parts.append(f"constructor:{module}{{{self.steps(3, 1)}}}")
            if chance.random() < 0.5:
                parts.append(f"destructor:{module}{{{self.steps(3, 1, late=True)}}}")
        main = [self.steps(4, 0), "init" * (chance.random() < 0.7), self.steps(4, 0)]
        main.append(self.ending() * (chance.random() < 0.4))
        parts.append(f"main{{{' '.join(filter(None, main))}}}")
        return " ".join(parts + ["returns{7}"] * (chance.random() < 0.1))


def script_for(seed):
    return _Writer(seed).script()


def linked(script):
    return tuple(re.findall(r"\blink:(\w+)", script))


def _smaller(script):
    """With one step left out, or replaced by its body. The largest cuts come first."""
    cuts = []
    for word in re.finditer(r"[^ {}]+", script):
        end = word.end()
        while script[end : end + 1] == "{" or script.count("{", word.end(), end) > script.count("}", word.end(), end):
            end += 1
        before, body, after = script[: word.start()], script[word.end() + 1 : end - 1], script[end:]
        cuts.append(before + after)
        if end > word.end() and before.count("{") > before.count("}"):
            cuts.append(before + body + after)
    return sorted((" ".join(cut.split()).replace("{ ", "{").replace(" }", "}") for cut in cuts), key=len)


def shrink(script, still_fails):
    """A script that fails too, and from which no step can be taken."""
    passing = set()
    while True:
        for candidate in _smaller(script):
            if candidate not in passing and still_fails(candidate):
                script = candidate
                break
            passing.add(candidate)
        else:
            return script
