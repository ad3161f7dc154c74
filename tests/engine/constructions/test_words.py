import itertools

import numpy as np
import pytest

import gcnn_engine as ge
from gcnn_engine.constructions import embedding
from gcnn_engine.constructions.samples import topic_texts
from gcnn_engine.constructions.words import read_word_vectors, word_graph
from gcnn_engine.io.files import File
from gcnn_engine.io.texts import count_words, read_texts

GLOVE = "cat 1 0 0\ndog 0.9 0.1 0\nParis 0 0 1\nrome 0 0.1 1\n"


def test_counts_give_the_cosine_knn_graph_of_the_columns():
    corpus = count_words(topic_texts(300))
    expected = ge.knn_graph(corpus.counts.T.toarray(), 4, metric="cosine")
    graph = word_graph(corpus, 4)
    assert abs(graph.weights - expected.weights).max() < 1e-9
    assert graph.names.tolist() == corpus.words


@pytest.mark.parametrize("vectors", ["counts", "learned", "word2vec"])
def test_words_find_their_topic(vectors):
    graph = word_graph(topic_texts(400), 3, vectors=vectors)
    music = {"piano", "melody", "chord", "rhythm", "choir", "concert", "drum", "opera", "song"}
    near = graph.names[graph.weights[[graph.index("violin")]].indices]
    assert set(near) <= music | {"night", "bird"}


@pytest.mark.parametrize("dimensions", [5, 100])
def test_learned_vectors_factorise_the_ppmi_counted_by_hand(dimensions):
    corpus = count_words(topic_texts(200), 40)
    contexts = sorted({word for text in corpus.sentences for word in text})
    counts = np.zeros((40, len(contexts)))
    for text in corpus.sentences:
        for i, j in itertools.permutations(range(len(text)), 2):
            if abs(i - j) <= 5 and text[i] in corpus.words:
                counts[corpus.words.index(text[i]), contexts.index(text[j])] += 6 - abs(i - j)
    chance = counts.sum(0) ** 0.75 / (counts.sum(0) ** 0.75).sum()
    pmi = np.log(np.maximum(counts / counts.sum(1, keepdims=True) / chance, 1))
    ppmi = np.maximum(pmi - np.minimum(np.log(2), pmi.max(1, keepdims=True) / 2), 0)
    left, values, _ = np.linalg.svd(ppmi, full_matrices=False)
    expected = (left * np.sqrt(values))[:, :dimensions]
    vectors = embedding.learn_word_vectors(corpus, dimensions)
    assert np.allclose(vectors @ vectors.T, expected @ expected.T, atol=1e-5)


def test_a_word_that_stands_alone_gets_no_learned_vector():
    graph = word_graph([*topic_texts(200), "zebra"], 3, vectors="learned")
    assert "zebra" in graph.notices[0]
    with pytest.raises(ge.InputError, match="too few or too short"):
        word_graph(["cat", "dog"], 1, vectors="learned")


def test_words_of_any_script_stay_whole():
    assert count_words(["Café cafe\u0301 हिन्दी 42"]).words == ["café", "हिन्दी"]


@pytest.mark.parametrize(
    "text",
    [GLOVE, "4 3\n" + GLOVE, "\ufeff" + GLOVE.replace("\n", " \r\n\r\n"), GLOVE.replace(" ", "\t")],
)
def test_vector_files_as_people_save_them(text):
    known = read_word_vectors(File("v.txt", text.encode()))
    assert known.words == ["cat", "dog", "Paris", "rome"]
    assert np.array_equal(known.vectors[1], [0.9, 0.1, 0])


def test_words_without_a_vector_are_left_out_with_a_notice():
    known = read_word_vectors(File("v.txt", GLOVE.encode()))
    graph = word_graph(["cat dog Paris", "Rome zebra"], 1, vectors=known)
    assert graph.names.tolist() == ["cat", "dog", "paris", "rome"]
    assert graph.components[0] == graph.components[1] != graph.components[2]
    assert "zebra" in graph.notices[0]


@pytest.mark.parametrize("last", ["eel 1 2", "eel 1 x 2", "eel 1 nan 2", "eel 0,1 0,2 0,3"])
def test_a_bad_line_is_named(last):
    with pytest.raises(ge.InputError, match="Line 5"):
        read_word_vectors(File("v.txt", (GLOVE + last).encode()))


def test_texts_come_from_lines_or_from_the_wordiest_column():
    expected = ["red fox, running", "blue whale swimming"]
    assert read_texts(File("a.txt", b"red fox, running\r\n\r\nblue whale swimming")) == expected
    table = b'id,kind,text\n1,a,"red fox, running"\n2,b,blue whale swimming\n'
    assert read_texts(File("a.csv", table)) == expected
    with pytest.raises(ge.InputError, match="Which column"):
        read_texts(File("a.csv", b"id,one,two\n1,red fox,blue whale\n2,old owl,new newt\n"))
