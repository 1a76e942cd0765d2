"""Adam on binary cross-entropy, until withheld tags stop being found more often."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from core.progress import Progress
from recommender.learning.precision import use_bfloat16
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.neural.examples import Examples
from recommender.learning.suggesters.neural.networks import FreeVectors, Network
from recommender.learning.suggesters.neural.params import GMFParams, MLPParams, NeuMFParams, NeuralParams
from recommender.learning.suggesters.neural.scoring import TrainedNetwork


def train(items: Items, params: NeuralParams, progress: Progress) -> TrainedNetwork:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    progress.fact("device", device)
    examples = Examples(items, params)
    with _torch_settings(params.seed):
        if isinstance(params, NeuMFParams) and params.pretrain:
            gmf = Trainer(examples, _part_of(params, GMFParams), device).run(progress.part(0, 0.3), "gmf ")
            mlp = Trainer(examples, _part_of(params, MLPParams), device).run(progress.part(0.3, 0.7), "mlp ")
            trainer = Trainer(examples, params, device)
            trainer.network.start_from(gmf, mlp, params.gmf_share)
            network = trainer.run(progress.part(0.7, 1), pretrained=True)
        else:
            network = Trainer(examples, params, device).run(progress)
    return network.export(examples.tag_columns, examples.autotag_columns)


def _part_of(params: NeuMFParams, part: type[NeuralParams]) -> NeuralParams:
    return part(**params.model_dump(include=set(part.model_fields)))


@contextmanager
def _torch_settings(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):  # Every random number is drawn on the CPU.
        torch.default_generator.manual_seed(seed)
        # Adam's moments for rarely seen tags decay into denormal numbers, which a CPU is very slow with.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


class Trainer:
    def __init__(self, examples: Examples, params: NeuralParams, device: str) -> None:
        self.examples, self.params, self.device = examples, params, device
        self.network = Network(examples, self.params).to(device)

    def run(self, progress: Progress, prefix: str = "", pretrained: bool = False) -> Network:
        """The network as it was after its best epoch. `prefix` starts the names of its curves."""
        params, optimisers = self.params, self._optimisers()
        best_recall, best_epoch = self._recall() if pretrained else -1.0, 0
        best_weights = deepcopy(self.network.state_dict())
        for epoch in range(1, params.epochs + 1):
            part = progress.part((epoch - 1) / params.epochs, epoch / params.epochs)
            loss = self._epoch(optimisers, part, f"Training {prefix}epoch {epoch}")
            progress.curve(f"{prefix}loss", epoch, loss)
            if not len(self.examples.validation):  # Too few items to spare any, so every epoch runs.
                continue
            recall = self._recall()
            progress.curve(f"{prefix}validation recall", epoch, recall)
            if recall >= best_recall:
                best_recall, best_epoch, best_weights = recall, epoch, deepcopy(self.network.state_dict())
            elif epoch - best_epoch >= params.patience:
                break
            else:
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] *= params.rate_decay
        if len(self.examples.validation):
            progress.log(f"Kept {prefix}epoch {best_epoch}, with a validation recall of {best_recall:.3f}.")
            self.network.load_state_dict(best_weights)
        return self.network

    def _optimisers(self) -> list[torch.optim.Optimizer]:
        """A step touches only the item vectors that it used, however many items there are."""
        free = [module.table for module in self.network.modules() if isinstance(module, FreeVectors)]
        rest = [weights for weights in self.network.parameters() if not any(weights is t for t in free)]
        dense = torch.optim.Adam(rest, self.params.learning_rate, fused=True)
        return [dense, torch.optim.SparseAdam(free, self.params.learning_rate)] if free else [dense]

    def _epoch(self, optimisers: list[torch.optim.Optimizer], progress: Progress, message: str) -> float:
        self.network.train()
        losses = []
        for done, batch in self.examples.epoch(self.params):
            progress.step(done, message)
            with torch.autocast("cpu", enabled=use_bfloat16(self.device)):
                logits = self.network(batch).float()
            labels = torch.zeros_like(logits)
            labels[:, 0] = 1
            loss = binary_cross_entropy_with_logits(logits, labels, torch.tensor(batch.counted).to(logits))
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    def _recall(self) -> float:
        if not len(self.examples.validation):
            return 0.0
        return self.examples.recall(
            self.network.export(self.examples.tag_columns, self.examples.autotag_columns)
        )
