description: Buyers and sellers with limited money and goods trade by sealed bids.
based_on: market  # A topic that does not fit is refused. Remove this once you have adapted it.
topic: A morning market in sacks of flour. Everyone wants the largest profit.

x-seller: &seller
  role: You are a miller. You profit by selling a sack for more than it is worth to you.
  temperature: 0.7
x-buyer: &buyer
  role: You are a baker. You profit by buying a sack for less than it is worth to you.
  temperature: 0.7

agents:
  # Only the seat itself is told what a sack is worth to it.
  - {<<: *seller, name: Ines, traits: {side: seller, worth: 4}}
  - {<<: *seller, name: Jonas, traits: {side: seller, worth: 7}}
  - {<<: *buyer, name: Kemi, traits: {side: buyer, worth: 15}}
  - {<<: *buyer, name: Luca, traits: {side: buyer, worth: 12}}
  - {<<: *buyer, name: Mei, traits: {side: buyer, worth: 9}}

protocol:
  type: rounds
  rounds: 4
  order: concurrent
  referee: market_rules.py:referee
  describer: "This is round {round}. A sack is worth {worth} coins to you.\n{world}"
  actions:
    - name: offer
      description: sell one sack, for this many coins or more
      where: {side: seller}
      parameters: &price {price: {type: integer, minimum: 1, maximum: 20}}
      private: true
    - name: bid
      description: buy one sack, for this many coins or fewer
      where: {side: buyer}
      parameters: *price
      private: true
  world:
    money: coins
    good: flour
    items:
      Ines: {flour: 3, coins: 0}
      Jonas: {flour: 3, coins: 0}
      "*": {flour: 0, coins: 25}
    scores: {"*": 0}
    notices:
      sale: "{seller} sells a sack to {buyer} for {price} coins."
      no_sale: No bid met an offer, so nothing is sold.
      refused: "Your order is refused: you do not have enough {item}."
      sold_out: The flour is sold out.

rules:
  - Orders are sealed. The highest bids meet the lowest offers, at the price halfway between them.
  - Your score is your profit so far.
