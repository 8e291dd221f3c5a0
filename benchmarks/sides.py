"""Says which of two stances a speech argues for, with a model of textual entailment.

quality.py runs it in an environment that has PyTorch. It reads a JSON list of
[texts, stance, other stance], and prints whether each one's texts support the first more.
The model is Meta's facebook/bart-large-mnli, under the MIT licence.
"""

import json
import sys

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "facebook/bart-large-mnli"
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSequenceClassification.from_pretrained(NAME)
labels = model.config.label2id


@torch.no_grad()
def support(text, stance):
    (logits,) = model(**tokenizer(text, stance, truncation=True, return_tensors="pt")).logits
    return float(logits[labels["entailment"]] - logits[labels["contradiction"]])


def keeps_to(texts, stance, other):
    return sum(support(text, stance) - support(text, other) for text in texts) > 0


print(json.dumps([keeps_to(*case) for case in json.load(sys.stdin)]))
