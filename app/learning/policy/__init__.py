"""The shares of the next batch, and the Vowpal Wabbit agent that helps to set them."""
