import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

WORDS, WIDTH = 50, 32


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, WORDS)
        self.norms = nn.ModuleList([nn.LayerNorm(WIDTH), nn.RMSNorm(WIDTH)])
        self.split, self.join = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        self.mix = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, WIDTH))

    def forward(self, text):
        x = self.words(text)
        q, k, v = self.split(self.norms[0](x)).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.join(attended.transpose(1, 2).flatten(2))
        return self.head(x + self.mix(self.norms[1](x))).flatten(0, 1)


def losses(model, inputs, targets, device, wrap=lambda model: model, narrow=False, **options):
    model = copy.deepcopy(model).to(device)
    optimizer, run, seen = torch.optim.AdamW(model.parameters(), 0.01, **options), wrap(model), []
    for _ in range(4):
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=narrow):
            loss = F.cross_entropy(run(inputs.to(device)), targets.to(device))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        seen.append(loss.item())
    assert seen[-1] < seen[0]
    return torch.tensor(seen)


@pytest.fixture
def job():
    return Transformer(), torch.randint(WORDS, (2, 16)), torch.randint(WORDS, (32,))


@pytest.mark.parametrize("options", [{}, {"fused": True}, {"foreach": False}])
def test_eager(job, options):
    assert_close(losses(*job, "cuda", **options), losses(*job, "cpu"), rtol=1e-4, atol=1e-4)


def test_autocast(job):
    assert_close(losses(*job, "cuda", narrow=True), losses(*job, "cpu"), rtol=0.02, atol=0.02)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compiled(job, mode):
    torch.compiler.reset()
    compiled = losses(*job, "cuda", lambda model: torch.compile(model, mode=mode))
    assert_close(compiled, losses(*job, "cpu"), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("wrap", [lambda model: model, torch.compile])
def test_convolutions(wrap):
    layers = nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(200, 4))
    job = model, torch.randn(8, 3, 12, 12), torch.arange(8) % 4
    assert_close(losses(*job, "cuda", wrap), losses(*job, "cpu"), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_layers(kind):
    def gradients(device):
        layer = copy.deepcopy(model).to(device)
        layer(x.to(device))[0].square().sum().backward()
        return [each.grad.cpu() for each in layer.parameters()]

    model, x = kind(6, 8, 2), torch.randn(5, 3, 6)
    assert_close(gradients("cuda"), gradients("cpu"))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("form", ["plain", "causal", "masked", "grouped"])
def test_attention(form, dtype):
    def results(device, dtype):
        inputs = [each.to(device, dtype, copy=True).requires_grad_() for each in (q, k, v)]
        out = F.scaled_dot_product_attention(
            *inputs,
            mask.to(device) if form == "masked" else None,
            is_causal=form == "causal",
            enable_gqa=form == "grouped",
        )
        return [each.cpu().float() for each in (out, *torch.autograd.grad(out.sum(), inputs))]

    q, mask = torch.randn(2, 4, 19, 32).to(dtype), torch.rand(19, 19) < 0.8
    k, v = torch.randn(2, 2, 2 if form == "grouped" else 4, 19, 32).to(dtype)
    error = 1e-4 if dtype == torch.float32 else 0.05
    assert_close(results("cuda", dtype), results("cpu", torch.float32), rtol=error, atol=error)


def test_fp8_with_a_scale_for_each_row():
    a, b = torch.randn(2, 32, 64, device="cuda").to(torch.float8_e4m3fn)
    rows, columns = torch.rand(32, 1, device="cuda"), torch.rand(1, 32, device="cuda")
    product = torch._scaled_mm(a, b.T, rows, columns, out_dtype=torch.bfloat16)
    assert_close(
        product.float(), (a.float() * rows) @ (b.float().T * columns), rtol=0.01, atol=0.02
    )


def test_a_whole_step_in_a_graph(job):
    model, inputs, targets = copy.deepcopy(job[0]).cuda(), job[1].cuda(), job[2].cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 0.01, capturable=True)

    def step():
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), targets)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        return loss.detach()

    seen, graph = [step().item()], torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()
    for _ in range(3):
        graph.replay()
        seen.append(loss.item())
    assert_close(torch.tensor(seen), losses(*job, "cpu"), rtol=1e-4, atol=1e-4)


def test_graphed_callables(job):
    def graphed(model):
        return torch.cuda.make_graphed_callables(model, (job[1].cuda(),))

    assert_close(losses(*job, "cuda", graphed), losses(*job, "cpu"), rtol=1e-4, atol=1e-4)


def test_checkpoints_draw_the_same_again():
    x = torch.ones(1000, device="cuda", requires_grad=True)
    out = torch.utils.checkpoint.checkpoint(lambda x: F.dropout(x) * x, x, use_reentrant=False)
    out.sum().backward()
    assert 400 < out.count_nonzero() < 600
    assert_close(x.grad, 2 * out)


def test_a_loader_with_workers_and_pinned_memory():
    torch.ones(1, device="cuda")
    loader = torch.utils.data.DataLoader(torch.arange(64.0), 8, num_workers=2, pin_memory=True)
    assert sum(batch.cuda(non_blocking=True).sum() for batch in loader).item() == 2016
