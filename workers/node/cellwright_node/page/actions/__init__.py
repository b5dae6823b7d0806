"""What each action does. A handler gets the action under way and its wire model, and returns the result's value."""
