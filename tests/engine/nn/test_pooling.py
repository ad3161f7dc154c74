import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from tests.engine.nn.oracles import assert_same_with_gradients, padded_pool, randn
from tests.graphs import AWKWARD, random_graph, star

pytestmark = pytest.mark.usefixtures("both_paths")

TREE = ge.coarsen(random_graph(0), levels=3)


@pytest.mark.slow
@pytest.mark.parametrize("reduce", ["max", "mean"])
@pytest.mark.parametrize("graph", [random_graph(1), *AWKWARD.values()], ids=["random", *AWKWARD])
def test_equals_masked_pooling_of_the_padded_tree(device, graph, reduce):
    for seed, (level, size) in enumerate([(0, 4), (1, 2), (2, 8), (0, 1)]):
        tree = ge.coarsen(graph, levels=5, seed=seed)
        x = randn(2, tree.graphs[level].n_nodes, 3, device=device, seed=seed)
        ours = nn.TreePool(tree, level, size, reduce)(x - 10)
        assert_same_with_gradients(ours, padded_pool(tree, x - 10, level, size, reduce), [x])


def test_the_papers_figure(device):
    tree = ge.coarsen(ge.example("paper"), levels=2)
    x = randn(8, 1, device=device)
    line = x[tree.slots(0), 0]
    expected = torch.stack([line[0:2].max(), line[4:7].max(), line[8:11].max()])
    assert torch.equal(nn.TreePool(tree)(x)[:, 0], expected)


def test_padding_costs_nothing(device):
    tree = ge.coarsen(star(1000), levels=30)
    y = nn.TreePool(tree, size=2**30)(-torch.ones(1001, 2, device=device))
    assert y.tolist() == [[-1, -1]] * tree.graphs[30].n_nodes


def test_ties_send_the_gradient_to_one_member_and_nan_shows(device):
    pool = nn.TreePool(ge.coarsen(ge.path_graph(2), levels=1), size=2)
    x = torch.tensor([[0, 1, torch.nan], [0, torch.nan, 1]], device=device, requires_grad=True)
    pool(x).sum().backward()
    assert pool(x).isnan().tolist() == [[False, True, True]]
    assert x.grad.tolist() == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("dtype", [torch.int64, torch.bfloat16, torch.float32])
def test_other_types(device, dtype):
    x = torch.arange(-30, 30, device=device).view(1, 30, 2)
    for reduce in ("max", "mean"):
        found = nn.TreePool(TREE, reduce=reduce)(x.to(dtype)).double()
        expected = padded_pool(TREE, x.double(), 0, 4, reduce)
        torch.testing.assert_close(found, expected, rtol=0.01, atol=0)


def test_unpooling_copies_each_ancestor(device):
    x = randn(2, TREE.graphs[3].n_nodes, 3, device=device)
    y = nn.TreeUnpool(TREE, level=1, size=4)(x)
    assert torch.equal(y, x[:, TREE.parents[2][TREE.parents[1]]])
    for reduce in ("max", "mean"):
        torch.testing.assert_close(nn.TreePool(TREE, 1, 4, reduce)(y), x)


def test_first_and_second_derivatives(device):
    there_and_back = torch.nn.Sequential(nn.TreePool(TREE), nn.TreeUnpool(TREE))
    for layer in (there_and_back, nn.TreePool(TREE, reduce="mean")):
        x = randn(2, 30, 1, device=device)
        assert torch.autograd.gradcheck(layer, x, nondet_tol=1e-12)
        assert torch.autograd.gradgradcheck(layer, x, nondet_tol=1e-12, fast_mode=True)


def test_refuses_the_state_of_another_hierarchy():
    pool = nn.TreePool(TREE)
    pool.load_state_dict(nn.TreePool(TREE).state_dict())
    with pytest.raises(ge.InputError, match="another coarsening hierarchy"):
        pool.load_state_dict(nn.TreePool(ge.coarsen(random_graph(5))).state_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"size": 3}, "power of 2"), ({"level": 2}, "levels=4"), ({"reduce": "sum"}, "reduce")],
)
def test_refusals(options, message):
    with pytest.raises(ge.InputError, match=message):
        nn.TreePool(TREE, **options)


@pytest.mark.parametrize("clusters", [[0, 2, 2], [1, 1, 2], [-1, 0, 1], [0.0, 1.0], [], [[0, 1]]])
def test_clusters_must_be_numbered_without_gaps(clusters):
    with pytest.raises(ge.InputError, match="without gaps"):
        nn.ClusterPool(clusters)


@pytest.mark.parametrize("make", [list, torch.tensor])
def test_clusters_may_be_a_list_or_a_tensor(make):
    pool = nn.ClusterPool(make([1, 0, 1]))
    assert pool(torch.tensor([[3.0], [1.0], [5.0]])).tolist() == [[1], [5]]
