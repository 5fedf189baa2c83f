"""The HTML report: small sketches of each visit, and the page that shows them."""
