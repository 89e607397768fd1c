import numpy as np
import pytest
from ostensive.engine.feedback.selection import best
from ostensive.engine.text.index import collection_at


@pytest.mark.parametrize("seed", range(4))
def test_the_best_are_the_start_of_a_full_sort(workspace, loops, seed):
    rng = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(900)] + [str(number) for number in range(1000, 1300)]
    workspace.append({"type": "document", "doc_id": "d", "text": " ".join(rng.permutation(words))})
    with workspace._store.opened() as store:
        collection = collection_at(store, "default")
    vocabulary = collection.index.vocabulary
    sizes = [0, 1, 7, 150, 400, 1200, 1200, 1200]
    ids = np.concatenate([rng.permutation(1200)[:size] for size in sizes]).astype(np.int32)
    spelled = [vocabulary.words[word] for word in ids]
    scores = rng.integers(-5, 3 * 10**seed, len(ids)) / 7
    scores[rng.random(len(ids)) < 0.2] = np.nan
    # In one session every leader is a bare number, and in another hardly anything has a score.
    scores[-1200:] += [10**6 * word.isdigit() for word in spelled[-1200:]]
    scores[-2395:-1200] = np.nan
    offsets = np.cumsum([0, *sizes])
    for top in (1, 3, 20, 100, 5000):
        ends, chosen = best(offsets, scores, vocabulary.term_of.values[ids], ids, collection, top)
        for session in range(len(sizes)):
            own = range(offsets[session], offsets[session + 1])
            offered = [each for each in own if not np.isnan(scores[each]) and not spelled[each].isdigit()]
            expected = sorted(offered, key=lambda each: (-scores[each], spelled[each]))[:top]
            assert chosen[ends[session] : ends[session + 1]].tolist() == expected
